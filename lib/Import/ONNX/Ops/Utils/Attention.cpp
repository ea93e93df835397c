#include "Attention.h"

#include "Import/ONNX/Reader/Versions.h"
#include "Import/ONNX/Scope.h"
#include "MatMul.h"

using namespace mlir;

namespace nn::onnx {

Expr splitHeads(Node &node, Value input, StringRef role, StringRef attribute) {
  int64_t heads = node.getInt(attribute);
  if (node.hasFailed())
    return {node, {}};
  Dims shape = dimsOf(input);
  if (shape.size() == 4) {
    shape[1] = heads > 0 ? heads : shape[1];
    return {node, node.withShape(input, role, shape)};
  }
  if (failed(node.checkRank(input, role, 3)) ||
      failed(node.checkAtLeast(heads, attribute, 1)))
    return {node, {}};
  Dim size = floorDiv(shape[2], heads);
  Expr whole(node,
             node.withShape(input, role, {shape[0], shape[1], size * heads}));
  return whole.reshape({shape[0], shape[1], heads, size})
      .transpose({0, 2, 1, 3});
}

Value joinHeads(Expr heads, Value original) {
  if (!heads || rankOf(original) == 4)
    return heads;
  Dims shape = dimsOf(heads);
  return heads.transpose({0, 2, 1, 3})
      .reshape({shape[0], shape[2], shape[1] * shape[3]});
}

Expr extendCache(Value past, Expr fresh) {
  return past ? fresh.with(fresh.getBuilder().concat({past, fresh}, 2)) : fresh;
}

/// Each head serves a run of the query's.
static Expr repeatHeads(Expr x, Dim heads) {
  Dims shape = dimsOf(x);
  if (shape[1] == heads || shape[1] == 1)
    return x;
  return x.expand(2)
      .broadcast(
          {shape[0], shape[1], floorDiv(heads, shape[1]), shape[2], shape[3]})
      .reshape({shape[0], heads, shape[2], shape[3]});
}

Attention::Attention(Node &node, Expr query, Expr key, Expr value)
    : node(node), query(query), key(key), value(value), scale(node, {}),
      bias(node, {}), shape(4, 0) {
  if (node.hasFailed())
    return;
  Dims sizes = dimsOf(query);
  shape = sizes.takeFront(3).join({dimsOf(key)[2]});
  this->key = repeatHeads(key, sizes[1]);
  this->value = repeatHeads(value, sizes[1]);
  // In ONNX Runtime's ops, 0 stands for the default.
  bool isGiven = node.has("scale") && (node.getFloat("scale") != 0 ||
                                       node.getSource().domain() != kMicrosoft);
  scale = isGiven ? query.with(node.getFloat("scale"))
                  : query.with(1) / query.with(sizes[3]).pow(0.5);
}

void Attention::allowOnly(Value isVisible) {
  bias = (bias ? bias : query.with(0)).where(isVisible, -INFINITY);
}

void Attention::narrowWindow(Dim first, Dim last) {
  if (first != -kMaxDimension)
    window[0] = window[0] == -kMaxDimension ? first : maxOf(window[0], first);
  if (last != kMaxDimension)
    window[1] = window[1] == kMaxDimension ? last : minOf(window[1], last);
}

Expr Attention::getBias() const {
  Attention spelt = *this;
  auto getDistances = [&] {
    return (numberKeys() - numberQueries()).as(node.getI64Type());
  };
  if (window[0] != -kMaxDimension)
    spelt.allowOnly(getDistances() >= window[0]);
  if (window[1] != kMaxDimension)
    spelt.allowOnly(getDistances() <= window[1]);
  return spelt.bias;
}

Expr Attention::withResultShape(Value result) const {
  if (node.hasFailed())
    return {node, {}};
  return {node, node.withShape(result, "the masked result",
                               shape.takeFront(3).join({dimsOf(value)[3]}))};
}

Expr Attention::attend(float cap, bool clearsHidden) const {
  if (node.hasFailed())
    return {node, {}};
  // The op's own scale is a float32.
  std::optional<SmallVector<double>> known =
      elementTypeOf(query).isF32() ? readConstant(scale) : std::nullopt;
  return withResultShape(node.make<AttentionOp>(
      known ? query : query * scale, key, value, bias,
      APFloat(known ? static_cast<float>(known->front()) : 1.0F),
      window == Dims{-kMaxDimension, kMaxDimension}
          ? Attribute()
          : getDimsAttr(node.getContext(), window),
      APFloat(std::max(cap, 0.0F)), clearsHidden));
}

Expr Attention::score() const {
  return query.with(
             multiplyMatrices(node, query, key.transpose({0, 1, 3, 2}))) *
         scale;
}

Expr Attention::mix(Expr weights) const {
  return withResultShape(multiplyMatrices(node, weights, value));
}

} // namespace nn::onnx
