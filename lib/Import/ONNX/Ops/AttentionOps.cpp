// ONNX's own attention ops.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Attention.h"
#include "Import/ONNX/Scope.h"

using namespace mlir;

namespace nn::onnx {

/// From opset 24, the keys that a short mask does not reach are hidden.
static void applyMask(Node &node, Attention &attention) {
  Expr mask(node, node.input(3));
  if (!mask)
    return;
  if (rankOf(mask) > 0 && node.getOpset() >= 24) {
    Dims none(rankOf(mask), 0), missing = none;
    missing.back() = attention.getScoreShape()[3] - dimsOf(mask).back();
    if (!elementTypeOf(mask).isInteger(1))
      mask = mask.as(elementTypeOf(node.input(0)));
    Value filler = mask.with(isFloat(mask) ? -INFINITY : 0);
    if (missing != none)
      mask = mask.with(
          node.make<PadOp>(mask, filler, PadMode::Constant, none, missing));
  }
  if (elementTypeOf(node.input(3)).isInteger(1))
    attention.allowOnly(mask);
  else
    attention.addBias(mask.as(elementTypeOf(node.input(0))));
}

/// Hides the keys that are padding, in the future or outside the window.
static void applyPositions(Node &node, Attention &attention) {
  Dims shape = attention.getScoreShape();
  Dims window{-kMaxDimension, kMaxDimension};
  for (auto [end, name] :
       llvm::zip(window, std::array{"left_window_size", "right_window_size"})) {
    int64_t reach = node.getInt(name, -1);
    if (succeeded(node.checkAtLeast(reach, name, -1)) && reach >= 0 &&
        reach < kMaxDimension)
      end = end == kMaxDimension ? reach : -reach;
  }
  if (node.getFlag("is_causal"))
    window[1] = 0;
  if (node.input(6)) {
    Expr lengths = Expr(node, node.withShape(node.input(6), "nonpad_kv_seqlen",
                                             {shape[0]}))
                       .reshape({shape[0], 1, 1, 1});
    Expr keys = attention.numberKeys().as(node.getI64Type());
    attention.allowOnly(keys < lengths);
    // The queries are the last of the keys that count, so each text has its own
    // window.
    if (!node.input(4)) {
      Expr queries =
          attention.numberQueries().as(node.getI64Type()) + lengths - shape[2];
      if (window[0] != -kMaxDimension)
        attention.allowOnly(keys - queries >= window[0]);
      if (window[1] != kMaxDimension)
        attention.allowOnly(keys - queries <= window[1]);
      return;
    }
  }
  for (Dim &end : window)
    if (node.input(4) && end != kMaxDimension && end != -kMaxDimension)
      end += dimsOf(node.input(4))[2];
  attention.narrowWindow(window[0], window[1]);
}

/// Causality alone leaves each query the first key.
static bool mayHideRows(Node &node) {
  return node.input(3) || node.input(6) || node.has("left_window_size");
}

/// A query that sees no key gives zeros.
static Expr clearHiddenRows(Node &node, Expr bias, Expr rows) {
  if (!bias || !mayHideRows(node))
    return rows;
  Expr best = bias.reduce(
      Reduction::Max,
      axesBetween(std::max<int64_t>(rankOf(bias) - 1, 0), rankOf(bias)));
  return rows.where(best.is(Comparison::NotEqual, -INFINITY), 0);
}

static LogicalResult buildAttention(Node &node) {
  Expr query = splitHeads(node, node.input(0), "Q", "q_num_heads");
  Expr key = extendCache(node.input(4),
                         splitHeads(node, node.input(1), "K", "kv_num_heads"));
  Expr value = extendCache(
      node.input(5), splitHeads(node, node.input(2), "V", "kv_num_heads"));
  int64_t stage = node.getInt("qk_matmul_output_mode");
  node.checkRange(Dim(stage), 0, 3, "qk_matmul_output_mode");
  float cap = node.getFloat("softcap");
  // The softmax is in float32 at least, and is rounded to the inputs' type.
  node.ignore({"softmax_precision"});
  if (node.hasFailed())
    return failure();
  Attention attention(node, query, key, value.as(elementTypeOf(query)));
  applyMask(node, attention);
  applyPositions(node, attention);

  Expr result(node, {});
  Value shown;
  if (node.wants(3)) {
    Expr scaled = attention.score();
    Expr capped = cap > 0 ? (scaled / cap).apply<TanhOp>() * cap : scaled;
    Expr bias = attention.getBias();
    Expr biased = bias ? capped + bias : capped;
    Expr weights = clearHiddenRows(
        node, bias, biased.with(node.make<SoftmaxOp>(biased, 3)));
    result = attention.mix(weights);
    shown = std::array{scaled, capped, biased, weights}[stage];
  } else {
    result = attention.attend(cap, mayHideRows(node));
  }
  node.keepPrecision(2);
  return node.yield({joinHeads(result, node.input(0)), key,
                     value.as(elementTypeOf(node.getOperand(2).tensor)),
                     shown});
}

/// What the graph of this name makes of `scores`, if the node has one.
static Expr modify(Node &node, StringRef name, Expr scores,
                   DataType precision) {
  const proto::Graph *graph =
      node.has(name) ? getSubgraph(node, name, 1) : nullptr;
  Value argument = graph ? roundTo(node, scores, precision) : Value();
  if (!argument)
    return scores;
  FailureOr<Operands> outputs =
      Scope(node.getScope(), *graph).import(node, Operand(argument));
  if (failed(outputs) || outputs->size() != 1 || !outputs->front().tensor) {
    node.error() << "needs one tensor from the graph '" << name << "'";
    return {node, {}};
  }
  return scores
      .with(node.withShape(outputs->front().tensor, name, dimsOf(scores)))
      .as(elementTypeOf(scores));
}

static LogicalResult buildFlexAttention(Node &node) {
  for (Value input : node.getInputs())
    if (failed(node.checkRank(input, "each input", 4)))
      return failure();
  DataType usual = node.getStoredType(0) == DataType::Double ? DataType::Double
                                                             : DataType::Float;
  if (!node.getElement("softmax_precision", usual))
    return failure();
  auto precision = static_cast<DataType>(
      node.getInt("softmax_precision", static_cast<int64_t>(usual)));
  Attention attention(node, {node, node.input(0)}, {node, node.input(1)},
                      {node, node.input(2)});
  if (!node.has("score_mod") && !node.has("prob_mod"))
    return node.yield(Value(attention.attend()));
  Expr scores = modify(node, "score_mod", attention.score(), precision);
  Expr weights = scores.with(node.make<SoftmaxOp>(scores, 3));
  return node.yield(
      Value(attention.mix(modify(node, "prob_mod", weights, precision))));
}

ArrayRef<OpEntry> getAttentionOps() {
  static const OpEntry ops[] = {
      {"Attention", {3, 7, 4}, buildAttention},
      {.name = "FlexAttention",
       .arity = {3},
       .build = buildFlexAttention,
       .domain = kPreview},
  };
  return ops;
}

} // namespace nn::onnx
