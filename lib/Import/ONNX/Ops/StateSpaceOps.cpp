// The layers of language models that keep a state of fixed size, and no cache.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::onnx {

static LogicalResult buildCausalConvWithState(Node &node) {
  int64_t dilation = node.getInt("dilation", 1);
  bool isGated =
      node.getChoice("activation", {"none", "silu", "swish"}) != "none";
  if (failed(node.checkRank(node.input(0), "the input", 3)) ||
      failed(node.checkRank(node.input(1), "the weight", 3)) ||
      failed(node.checkAtLeast(dilation, "dilation", 1)))
    return failure();
  Expr x(node, node.input(0));
  Dims shape = dimsOf(x);
  Dim channels = shape[1], length = shape[2], taps = dimsOf(node.input(1))[2];
  node.checkRange(taps, 1, kMaxDimension, "the kernel's size");
  Dims stateShape{shape[0], channels, (taps - 1) * dilation};
  Value past = node.input(3)
                   ? node.withShape(node.input(3), "past_state", stateShape)
                   : fillLike(node, x, stateShape, 0);
  Expr all(node, node.concat({past, x}, 2));
  Expr places = Expr(node, node.iota(taps, 0, 2)) * Dim(dilation) +
                node.iota(length, 1, 2);
  Value weights = node.reshape(
      node.withShape(node.input(1), "the weight", {channels, 1, taps}),
      {channels, taps, 1});
  Expr result =
      (x.with(take(node, all, places, 2)) * weights).sum(2).reshape(shape);
  if (node.input(2))
    result =
        result +
        insertAxis(node, node.withShape(node.input(2), "the bias", {channels}),
                   1);
  return node.yield({isGated ? result * result.apply<SigmoidOp>() : result,
                     all.slice(2, length, stateShape[2])});
}

namespace {
/// Each tensor is [tokens, batch, heads, ...], or has 1 where it broadcasts. A
/// state is [batch, heads, key size, value size].
struct LinearRecurrence {
  /// Gives the next state, and as items the outputs and that state.
  Iteration advance(GraphBuilder &b, Dim token, Expr state) const {
    auto now = [&](Value all) {
      return Expr(b, pickFromAxis(b, all, 0, token));
    };
    Expr key = now(keys).expand(3), update = now(values).expand(2);
    if (decays)
      state = state * now(decays).apply<ExpOp>().expand(3);
    if (rates)
      update = (update - (state * key).sum(2)) * now(rates).expand(3);
    state = state + key * update;
    return {{},
            {state},
            {(now(queries).expand(4) * state.expand(2)).sum(3), state}};
  }

  /// The queries have one more axis, for those that share a state.
  Value queries, keys, values;
  /// Null where the rule has none.
  Value decays, rates;
};
} // namespace

/// From [batch, tokens, heads * size] to [tokens, batch, heads, size], with
/// each head `repeats` times.
static Expr arrangeByToken(Node &node, size_t index, StringRef role, Dim heads,
                           Dim repeats = 1) {
  Value input = node.input(index);
  if (!input || failed(node.checkRank(input, role, 3)))
    return {node, {}};
  Dims shape = dimsOf(node.input(0));
  Dim batch = shape[0], tokens = shape[1],
      size = floorDiv(dimsOf(input)[2], heads);
  return Expr(node, node.withShape(input, role, {batch, tokens, heads * size}))
      .transpose({1, 0, 2})
      .reshape({tokens, batch, heads, 1, size})
      .broadcast({tokens, batch, heads, repeats, size})
      .reshape({tokens, batch, heads * repeats, size});
}

static LogicalResult buildLinearAttention(Node &node) {
  // A hint for kernels.
  node.ignore({"chunk_size"});
  StringRef rule = node.getChoice("update_rule",
                                  {"gated_delta", "linear", "gated", "delta"});
  int64_t queryHeads = node.getInt("q_num_heads"),
          keyHeads = node.getInt("kv_num_heads");
  int64_t heads =
      node.getFlag("v_num_heads") ? node.getInt("v_num_heads") : keyHeads;
  if (failed(node.checkRank(node.input(0), "the query", 3)) ||
      failed(node.checkRank(node.input(5), "beta", 3)) ||
      failed(node.checkAtLeast({queryHeads, keyHeads, heads},
                               "the numbers of heads", 1)))
    return failure();
  if (queryHeads % keyHeads || heads % keyHeads ||
      (heads != keyHeads && queryHeads != keyHeads))
    return node.error() << "cannot share " << keyHeads
                        << " heads of keys among " << queryHeads
                        << " of queries and " << heads << " of values";
  if (rule.starts_with("gated") != !!node.input(4) ||
      rule.ends_with("delta") != !!node.input(5))
    return node.error() << "has decay or beta where the rule \"" << rule
                        << "\" has none, or lacks one";
  Expr queries =
      arrangeByToken(node, 0, "the query", queryHeads, heads / keyHeads);
  LinearRecurrence recurrence{
      {},
      arrangeByToken(node, 1, "the key", keyHeads, heads / keyHeads),
      arrangeByToken(node, 2, "the value", heads),
      arrangeByToken(node, 4, "decay", heads),
      node.input(5) ? Expr(node, node.input(5)).transpose({1, 0, 2}).expand(3)
                    : Value()};
  if (node.hasFailed())
    return failure();
  Dims shape = dimsOf(queries);
  Dim tokens = shape[0], batch = shape[1], size = shape[3],
      width = dimsOf(recurrence.values)[3];
  float scale = node.getFloat("scale");
  recurrence.queries =
      (scale != 0 ? queries * scale : queries / queries.with(size).pow(0.5))
          .reshape({tokens, batch, heads, queryHeads / keyHeads, size});
  Dims stateShape{batch, heads, size, width};
  Value first = node.input(3)
                    ? node.withShape(node.input(3), "past_state", stateShape)
                    : fillLike(node, queries, stateShape, 0);
  if (node.hasFailed())
    return failure();
  FailureOr<Values> results = buildCountedLoop(
      node, tokens, first, [&](GraphBuilder &b, Dim token, ValueRange state) {
        Iteration next = recurrence.advance(b, token, {b, state[0]});
        next.carried[0] = b.reshape(next.carried[0], stateShape);
        next.items = {b.reshape(next.items[0], {batch, shape[2] * width}),
                      next.carried[0]};
        next.items.truncate(1 + node.wants(2));
        return next;
      });
  if (failed(results))
    return failure();
  Type stateElement =
      elementTypeOf(node.getOperand(node.input(3) ? 3 : 0).tensor);
  auto getResult = [&](size_t index) { return Expr(node, (*results)[index]); };
  node.keepPrecision(1);
  node.keepPrecision(2);
  return node.yield(
      {getResult(1).transpose({1, 0, 2}), getResult(0).as(stateElement),
       node.wants(2) ? getResult(2).transpose({1, 0, 2, 3, 4}).as(stateElement)
                     : Value()});
}

ArrayRef<OpEntry> getStateSpaceOps() {
  static const OpEntry ops[] = {
      {"CausalConvWithState", {2, 4, 2}, buildCausalConvWithState},
      {"LinearAttention", {3, 6, 3}, buildLinearAttention},
  };
  return ops;
}

} // namespace nn::onnx
