#include "Layers.h"
#include "OpTable.h"

using namespace mlir;

namespace nn::onnx {

/// [batch, length, heads * size] as [batch, heads, length, size], which an
/// input of rank 4 is already.
static Expr splitHeads(Node &node, Value input, StringRef role,
                       StringRef attribute) {
  int64_t heads = node.getInt(attribute);
  if (rankOf(input) == 4)
    return {node, input};
  if (failed(node.checkRank(input, role, 3)) ||
      failed(node.checkAtLeast(heads, attribute, 1)))
    return {node, {}};
  Dims shape = dimsOf(input);
  Dim size = floorDiv(shape[2], heads);
  Expr whole(node,
             node.withShape(input, role, {shape[0], shape[1], size * heads}));
  return whole.reshape({shape[0], shape[1], heads, size})
      .transpose({0, 2, 1, 3});
}

/// Back to the rank of `original`.
static Value joinHeads(Expr heads, Value original) {
  if (!heads || rankOf(original) == 4)
    return heads;
  Dims shape = dimsOf(heads);
  return heads.transpose({0, 2, 1, 3})
      .reshape({shape[0], shape[2], shape[1] * shape[3]});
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

/// What is added to the scores, [batch, heads, queries, keys], or null.
static Value buildMask(Node &node, const Dims &scores) {
  Expr mask(node, node.input(3));
  if (mask && rankOf(mask) > 0 && node.getOpset() >= 24 &&
      dimsOf(mask).back() != 1) {
    Dims none(rankOf(mask), 0), missing = none;
    missing.back() = scores[3] - dimsOf(mask).back();
    Value filler = mask.with(isFloat(mask) ? -INFINITY : 0);
    if (missing != none)
      mask = mask.with(
          node.make<PadOp>(mask, filler, PadMode::Constant, none, missing));
  }
  auto allowOnly = [&](Value isVisible) {
    mask = (mask ? mask : Expr::real(node, 0)).where(isVisible, -INFINITY);
  };
  if (mask && elementTypeOf(mask).isInteger(1))
    allowOnly(std::exchange(mask, {node, {}}));
  else if (mask)
    mask = mask.toReal();
  Expr keys(node, node.iota(scores[3], 1, 2));
  if (node.getFlag("is_causal"))
    allowOnly(keys <= Expr(node, node.iota(scores[2], 0, 2)) +
                          (node.input(4) ? dimsOf(node.input(4))[2] : Dim(0)));
  if (node.input(6)) {
    Expr lengths(
        node, node.withShape(node.input(6), "nonpad_kv_seqlen", {scores[0]}));
    allowOnly(keys.as(node.getI64Type()) <
              lengths.reshape({scores[0], 1, 1, 1}));
  }
  return mask;
}

/// The scores after each stage, as "qk_matmul_output_mode" numbers them.
static SmallVector<Expr> computeScores(Node &node, Expr query, Expr key,
                                       Expr scale, Value mask) {
  Expr scaled =
      query.with(node.make<MatMulOp>(query, key, Value(), /*transposeRhs=*/true,
                                     Activation::None)) *
      scale;
  Expr masked = mask ? scaled + mask : scaled, capped = masked;
  // What is masked out stays so.
  if (float cap = node.getFloat("softcap"); cap > 0)
    capped = ((masked / cap).apply<TanhOp>() * cap)
                 .where(masked > -INFINITY, masked);
  return {scaled, masked, capped, capped.with(node.make<SoftmaxOp>(capped, 3))};
}

static LogicalResult buildAttention(Node &node) {
  Expr query = splitHeads(node, node.input(0), "Q", "q_num_heads");
  Expr key = splitHeads(node, node.input(1), "K", "kv_num_heads");
  Expr value = splitHeads(node, node.input(2), "V", "kv_num_heads");
  if (node.input(4))
    key = key.with(node.concat({node.input(4), key}, 2));
  if (node.input(5))
    value = value.with(node.concat({node.input(5), value}, 2));
  int64_t stage = node.getInt("qk_matmul_output_mode");
  node.checkRange(Dim(stage), 0, 3, "qk_matmul_output_mode");
  if (node.hasFailed())
    return failure();
  Dims shape = dimsOf(query);
  Value mask = buildMask(node, shape.takeFront(3).join({dimsOf(key)[2]}));
  Expr keys = repeatHeads(key, shape[1]), values = repeatHeads(value, shape[1]);
  Expr scale = node.has("scale")
                   ? query.with(node.getFloat("scale"))
                   : query.with(1) / query.with(shape[3]).pow(0.5);
  auto knownScale = scale ? readConstant(scale) : std::nullopt;

  Value result, shown;
  if (knownScale && !node.wants(3) && node.getFloat("softcap") <= 0) {
    result = node.make<AttentionOp>(
        query, keys, values, mask,
        APFloat(static_cast<float>(knownScale->front())));
  } else {
    SmallVector<Expr> scores = computeScores(node, query, keys, scale, mask);
    result = multiplyMatrices(node, scores.back(), values);
    shown = scores[stage];
  }
  if (node.hasFailed() ||
      failed(node.checkRank(result, "the masked result", 4)))
    return failure();
  result = node.withShape(result, "the masked result",
                          shape.takeFront(3).join({dimsOf(value)[3]}));
  return node.yield(
      {joinHeads({node, result}, node.input(0)), key, value, shown});
}

/// A table of cosines or sines, as [batch, 1, length, half].
static Expr readAngles(Node &node, size_t index, Dim length, Dim half) {
  Value table = node.input(index), positions = node.input(3);
  if (failed(node.checkRank(table, "a cache", positions ? 2 : 3)))
    return {node, {}};
  if (positions && succeeded(node.checkRank(positions, "position_ids", 2))) {
    node.checkRange(positions, 0, dimsOf(table)[0] - 1, "a position");
    table = take(node, table, positions, 0);
  }
  if (node.hasFailed())
    return {node, {}};
  return Expr(node, node.withShape(table, "a cache's rows",
                                   {dimsOf(table)[0], length, half}))
      .expand(1);
}

static LogicalResult buildRotaryEmbedding(Node &node) {
  Expr x = splitHeads(node, node.input(0), "the input", "num_heads");
  if (node.hasFailed())
    return failure();
  Dims shape = dimsOf(x);
  int64_t stated = node.getInt("rotary_embedding_dim");
  Dim half = floorDiv(stated ? Dim(stated) : shape[3], 2);
  Expr cosines = readAngles(node, 1, shape[2], half),
       sines = readAngles(node, 2, shape[2], half);
  bool isInterleaved = node.getFlag("interleaved");
  Expr first = x.slice(3, 0, half, 1 + isInterleaved);
  Expr second = isInterleaved ? x.slice(3, 1, half, 2) : x.slice(3, half, half);
  int64_t pairAxis = isInterleaved ? 4 : 3;
  Value rotated =
      node.concat({(cosines * first - sines * second).expand(pairAxis),
                   (sines * first + cosines * second).expand(pairAxis)},
                  pairAxis);
  rotated = node.reshape(rotated, shape.takeFront(3).join({2 * half}));
  if (shape[3] != 2 * half)
    rotated =
        node.concat({rotated, x.slice(3, 2 * half, shape[3] - 2 * half)}, 3);
  return node.yield(joinHeads({node, rotated}, node.input(0)));
}

ArrayRef<OpEntry> getAttentionOps() {
  static const OpEntry ops[] = {
      {"Attention",
       {3, 7, 4},
       buildAttention,
       Floats::Single,
       "`softcap` applies after the mask is added, as in ONNX 1.20"},
      {"RotaryEmbedding", {3, 4}, buildRotaryEmbedding},
  };
  return ops;
}

} // namespace nn::onnx
