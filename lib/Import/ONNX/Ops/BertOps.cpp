// What ONNX Runtime's optimisers make of a transformer's layers.

#include "Import/ONNX/Ops/Utils/Quantized.h"

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Attention.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::onnx {

constexpr float kBertEpsilon = 1e-12F;

/// A list has each row's end, and perhaps then each row's start. A matrix has a
/// flag for each key, and three axes have one for each query and key.
static Value findUnpaddedKeys(Node &node, const Attention &attention,
                              Expr mask) {
  Dims shape = attention.getScoreShape(), given = dimsOf(mask);
  Dims column{shape[0], 1, 1, 1};
  if (given.size() == 1) {
    node.checkRange(given[0], shape[0], 2 * shape[0], "the mask's length");
    // Starts that are not there read as zeros.
    Expr rows(node, node.iota(shape[0]));
    Expr starts = mask.with(take(node, mask, rows + shape[0], 0));
    Expr keys = attention.numberKeys();
    return (keys < mask.slice(0, 0, shape[0]).toIndex().reshape(column)) &
           (keys >= starts.toIndex().reshape(column));
  }
  // A matrix of one column says nothing.
  if (given.size() == 2)
    return (mask.max(equalFlag(given[1], 1) * lessFlag(1, shape[3])) > 0)
        .reshape({given[0], 1, 1, given[1]});
  if (given.size() == 3)
    return (mask > 0).expand(1);
  node.refuse() << "takes a mask of 1 to 3 axes, not " << formatList(given);
  return {};
}

static Value attendAsBert(Node &node, Attention attention, Value mask,
                          Value bias, Dim pastLength) {
  Expr penalty =
      Expr(node, node.scalar(node.getFloat("mask_filter_value", -10000)));
  if (node.hasFailed())
    return {};
  if (mask)
    attention.addBias(penalty.with(0).where(
        findUnpaddedKeys(node, attention, {node, mask}), penalty));
  if (bias)
    attention.addBias({node, bias});
  // A single query sees all keys.
  if (Dims shape = attention.getScoreShape(); node.getFlag("unidirectional"))
    attention.narrowWindow(-kMaxDimension,
                           pastLength + equalFlag(shape[2], 1) * shape[3]);
  return joinHeads(attention.attend(), node.input(0));
}

/// `projected` has the queries, keys and values side by side, and `past` the
/// earlier keys and values one behind the other.
static LogicalResult attendToSelf(Node &node, Expr projected, Value mask,
                                  Value past, Value bias) {
  for (StringRef name : {"do_rotary", "past_present_share_buffer"})
    if (node.getFlag(name))
      return node.refuse() << name << " is not supported";
  node.ignore({"rotary_embedding_dim"});
  if (failed(node.checkRank(node.input(0), "the input", 3)) ||
      failed(node.checkRank(node.input(1), "the weights", 2)) ||
      failed(node.checkRank(past, "past", 5)))
    return failure();
  Dim width = dimsOf(projected)[2];
  Dims widths = node.getInts("qkv_hidden_sizes");
  if (widths.empty())
    widths = Dims(3, floorDiv(width, 3));
  if (widths.size() != 3)
    return node.error() << "needs 3 values in 'qkv_hidden_sizes', not "
                        << formatList(widths);
  node.checkRange(widths[0] + widths[1] + widths[2], width, width,
                  "the sum of the hidden sizes");
  auto getPart = [&](Dim start, Dim size) {
    return splitHeads(node, projected.slice(2, start, size), "a projection",
                      "num_heads");
  };
  auto getPast = [&](int64_t index) {
    return past ? Expr(node, past).at(0, index) : Value();
  };
  Expr query = getPart(0, widths[0]);
  Expr key = extendCache(getPast(0), getPart(widths[0], widths[1]));
  Expr value = extendCache(getPast(1), getPart(width - widths[2], widths[2]));
  Value result = attendAsBert(node, {node, query, key, value}, mask, bias,
                              past ? dimsOf(past)[3] : 0);
  return node.yield(
      {result, node.wants(1) ? node.concat({key.expand(0), value.expand(0)}, 0)
                             : Value()});
}

static LogicalResult buildPackedAttention(Node &node) {
  Expr projected(node, multiplyMatrices(node, node.input(0), node.input(1)));
  return attendToSelf(node,
                      node.input(2) ? projected + node.input(2) : projected,
                      node.input(3), node.input(4), node.input(5));
}

static LogicalResult buildQAttention(Node &node) {
  Expr projected =
      multiplyEncoded(node, node.input(0), {node.input(3), node.input(6)},
                      node.input(1), {node.input(4), node.input(7)});
  return attendToSelf(node, projected + node.input(2), node.input(5),
                      node.input(8), {});
}

static LogicalResult buildMultiHeadAttention(Node &node) {
  if (!node.input(1) || !node.input(2))
    return node.refuse() << "needs the query, key and value as three inputs";
  if (failed(node.checkRank(node.input(0), "the query", 3)) ||
      failed(node.checkRank(node.input(6), "past_key", 4)))
    return failure();
  // Keys and values that have their heads have their bias too.
  Dim width = dimsOf(node.input(0))[2];
  auto getInput = [&](int64_t index, StringRef role) {
    Expr x(node, node.input(index)), bias(node, node.input(3));
    if (bias && rankOf(x) == 3)
      x = x +
          bias.with(flatten(node, bias)).slice(0, width * index, dimsOf(x)[2]);
    return splitHeads(node, x, role, "num_heads");
  };
  Expr query = getInput(0, "the query");
  Expr key = extendCache(node.input(6), getInput(1, "the key"));
  Expr value = extendCache(node.input(7), getInput(2, "the value"));
  return node.yield({attendAsBert(node, {node, query, key, value},
                                  node.input(4), node.input(5),
                                  node.input(6) ? dimsOf(node.input(6))[2] : 0),
                     key, value});
}

static Value normalizeLayer(Node &node, Value x, Value scale, Value bias) {
  if (!bias && scale)
    bias = fillLike(node, scale, dimsOf(scale), 0);
  return node.make<LayerNormOp>(
      x, scale, bias, APFloat(node.getFloat("epsilon", kBertEpsilon)));
}

/// The quantised form has a scale, and then a zero point, for each of inputs 2
/// to 6. It has no positions.
template <bool IsQuantized>
static LogicalResult buildEmbedLayerNormalization(Node &node) {
  // It is for ONNX Runtime's inference of shapes.
  node.ignore({"mask_index_type"});
  Value ids = node.input(0), mask = node.input(7);
  if (!node.input(2) || !node.input(3) || !node.input(5) || !node.input(6) ||
      !node.input(1) != !node.input(4))
    return node.refuse() << "lacks an embedding, its ids, gamma or beta";
  if (failed(node.checkRank(ids, "input_ids", 2)))
    return failure();
  Dims shape = dimsOf(ids);
  auto toReal = [&](Value stored, size_t index) {
    return IsQuantized ? decode(node, stored,
                                {node.input(index + 6), node.input(index + 11)})
                       : Expr(node, stored);
  };
  auto lookUp = [&](size_t index, Value rows, StringRef role) {
    Value table = node.input(index);
    if (succeeded(node.checkRank(table, "an embedding", 2)))
      node.checkRange(rows, 0, dimsOf(table)[0] - 1, role);
    return toReal(take(node, table, rows, 0), index);
  };
  Value positions =
      !IsQuantized && node.input(8) ? node.input(8) : node.iota(shape[1]);
  Expr sum = lookUp(2, ids, "a word's id");
  sum = sum + lookUp(3, positions, "a position");
  if (node.input(1))
    sum = sum + lookUp(4, node.withShape(node.input(1), "segment_ids", shape),
                       "a segment's id");
  Expr lengths = mask ? Expr(node, node.withShape(mask, "the mask", shape))
                            .equals(1)
                            .toIndex()
                            .sum(1)
                            .reshape({shape[0]})
                      : Expr(node, ids).with(0).toIndex().broadcast({shape[0]});
  Value scale = toReal(node.input(5), 5);
  return node.yield({normalizeLayer(node, sum, scale, toReal(node.input(6), 6)),
                     lengths, sum});
}

/// The simplified form does not centre, and so has no beta before its bias.
template <bool IsSimplified>
static LogicalResult buildSkipLayerNormalization(Node &node) {
  if (failed(node.checkMinRank(node.input(0), "the input", 1)))
    return failure();
  Expr sum = Expr(node, node.input(0)) + node.input(1);
  if (Value bias = node.input(IsSimplified ? 3 : 4))
    sum = sum + bias;
  if (!sum)
    return failure();
  int64_t last = rankOf(sum) - 1;
  Expr mean = IsSimplified
                  ? sum.with(0).broadcast(dimsOf(sum).dropBack().join({1}))
                  : sum.reduce(Reduction::Mean, last);
  Expr centred = IsSimplified ? sum : sum - mean;
  Expr factor = sum.with(1) / (centred.pow(2).reduce(Reduction::Mean, last) +
                               node.getFloat("epsilon", kBertEpsilon))
                                  .pow(0.5);
  Value result = IsSimplified
                     ? sum * factor * node.input(2)
                     : normalizeLayer(node, sum, node.input(2), node.input(3));
  node.keepPrecision(1);
  node.keepPrecision(2);
  return node.yield({result, mean, factor, sum});
}

ArrayRef<OpEntry> getBertOps() {
  constexpr StringLiteral kNoSharing =
      "Not with `do_rotary`, or a buffer that past and present share";
  static const OpEntry ops[] = {
      microsoft("Attention", {2, 7, 2}, buildPackedAttention, kNoSharing),
      microsoft("EmbedLayerNormalization", {1, 9, 3},
                buildEmbedLayerNormalization<false>),
      microsoft(
          "MultiHeadAttention", {1, 10, 4}, buildMultiHeadAttention,
          "Not with packed inputs, or a buffer that past and present share"),
      microsoft("QAttention", {5, 9, 2}, buildQAttention, kNoSharing),
      microsoft("QEmbedLayerNormalization", {1, 18, 2},
                buildEmbedLayerNormalization<true>),
      microsoft("SkipLayerNormalization", {3, 5, 4},
                buildSkipLayerNormalization<false>),
      microsoft("SkipSimplifiedLayerNormalization", {3, 4, 4},
                buildSkipLayerNormalization<true>),
  };
  return ops;
}

} // namespace nn::onnx
