// ONNX Runtime's attention for language models, with its cache and rotary
// embedding. Each text of a batch has its own length, and the new keys go
// behind that many of the cache's.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Attention.h"
#include "Import/ONNX/Ops/Utils/Rotation.h"
#include "Import/ONNX/Scope.h"
#include "nn/Support/Wildcard.h"

using namespace mlir;

namespace nn::onnx {

enum GroupQueryInput : size_t {
  Query,
  Key,
  Values,
  PastKey,
  PastValue,
  LastKeys,
  TotalLength,
  Cosines,
  Sines,
  Positions,
  Bias
};

static bool willBeState(Node &node, Value tensor) {
  auto argument = dyn_cast_if_present<BlockArgument>(tensor);
  auto name = argument ? dyn_cast<NameLoc>(argument.getLoc()) : nullptr;
  return name &&
         llvm::any_of(
             node.getScope().getState().statePatterns, [&](StringRef pattern) {
               return matchWildcard(pattern, name.getName()).has_value();
             });
}

/// The queries, keys and values, each with its heads.
static std::array<Expr, 3> readHeads(Node &node) {
  if (node.input(Key) || node.input(Values))
    return {splitHeads(node, node.input(Query), "the query", "num_heads"),
            splitHeads(node, node.input(Key), "the key", "kv_num_heads"),
            splitHeads(node, node.input(Values), "the value", "kv_num_heads")};
  int64_t heads = node.getInt("num_heads"),
          shared = node.getInt("kv_num_heads");
  Expr packed(node, node.input(Query));
  Dims shape = dimsOf(packed);
  Dim size = floorDiv(shape[2], heads + 2 * shared);
  packed = packed
               .with(node.withShape(
                   packed, "the packed query",
                   {shape[0], shape[1], size * (heads + 2 * shared)}))
               .reshape({shape[0], shape[1], heads + 2 * shared, size});
  auto getPart = [&](int64_t first, int64_t count) {
    return packed.slice(2, first, count).transpose({0, 2, 1, 3});
  };
  return {getPart(0, heads), getPart(heads, shared),
          getPart(heads + shared, shared)};
}

/// `length` positions: a text's past ones, then its fresh ones, and then zeros.
static Expr writeCache(Node &node, Value past, Expr fresh, Expr pastLengths,
                       Dim length) {
  Expr places(node, node.iota(length, 2, 4));
  auto read = [&](Value source, Value indices) {
    return fresh.with(node.make<GatherOp>(source, indices, 2));
  };
  Expr written = read(fresh, places - pastLengths);
  return past ? read(past, places).where(places < pastLengths, written)
              : written;
}

static LogicalResult buildGroupQueryAttention(Node &node) {
  if (node.getFlag("smooth_softmax") || node.getInt("qk_output") != 0)
    return node.refuse() << "smooth_softmax and qk_output are not supported";
  if (!node.input(Key) != !node.input(Values) ||
      !node.input(PastKey) != !node.input(PastValue) || !node.input(LastKeys) ||
      !node.input(TotalLength))
    return node.refuse() << "needs seqlens_k, total_sequence_length, and a "
                            "value for each key";
  FailureOr<Dim> total = node.readScalar(TotalLength, "total_sequence_length");
  if (failed(total) ||
      failed(node.checkRank(node.input(Query), "the query", 3)) ||
      failed(node.checkRank(node.input(PastKey), "past_key", 4)) ||
      failed(node.checkRank(node.input(PastValue), "past_value", 4)) ||
      failed(node.checkAtLeast(
          {node.getInt("num_heads"), node.getInt("kv_num_heads")},
          "num_heads and kv_num_heads", 1)))
    return failure();
  auto [query, key, value] = readHeads(node);
  if (node.hasFailed())
    return failure();
  Dim batch = dimsOf(query)[0], fresh = dimsOf(query)[2],
      held = node.input(PastKey) ? dimsOf(node.input(PastKey))[2] : 0;
  Expr lengths =
      Expr(node, node.input(LastKeys)).toIndex().reshape({batch, 1, 1, 1}) + 1;
  // A first prompt has no past, and may be padded.
  Expr pastLengths = (lengths - fresh).max(0);
  // A state is only appended to, so it has no padding and no room to spare.
  bool appends = willBeState(node, node.getOperand(PastKey).tensor);
  node.checkRange(lengths, appends ? held + fresh : Dim(1),
                  appends ? held + fresh : minOf(*total, held + fresh),
                  "the length of a text with its past (seqlens_k + 1, or the "
                  "sum of the attention mask)");

  bool isInterleaved = node.getFlag("rotary_interleaved");
  if (node.getFlag("do_rotary")) {
    if (!node.input(Cosines) || !node.input(Sines) ||
        rankOf(node.input(Cosines)) != 2)
      return node.refuse() << "do_rotary needs matrices of cosines and sines";
    Value positions = node.input(Positions);
    if (!positions)
      positions = pastLengths.reshape({batch, 1}) + node.iota(fresh, 1, 2);
    Rotation rotation(node, node.input(Cosines), node.input(Sines), positions,
                      fresh, 2 * dimsOf(node.input(Cosines))[1]);
    query = rotation.apply(query, isInterleaved);
    key = rotation.apply(key, isInterleaved);
  } else {
    for (size_t unused : {Cosines, Sines, Positions})
      node.input(unused);
  }
  auto extend = [&](size_t past, Expr added) {
    return appends ? extendCache(node.input(past), added)
                   : writeCache(node, node.input(past), added, pastLengths,
                                maxOf(*total, held));
  };
  key = extend(PastKey, key);
  value = extend(PastValue, value);

  auto getUsed = [&](Expr cache) {
    return appends ? cache : cache.slice(2, 0, *total);
  };
  Attention attention(node, query, getUsed(key), getUsed(value));
  if (Value bias = node.input(Bias))
    attention.addBias(Expr(node, bias));
  int64_t window = node.getInt("local_window_size", -1);
  if (appends) {
    attention.narrowWindow(
        window > 0 ? held - (window - 1) : Dim(-kMaxDimension), held);
  } else {
    Expr distances =
        pastLengths + attention.numberQueries() - attention.numberKeys();
    attention.allowOnly(window > 0
                            ? (distances >= 0) & (distances < Dim(window))
                            : distances >= 0);
    attention.narrowWindow(-kMaxDimension, maxOf(*total - fresh, 0));
  }
  return node.yield(
      {joinHeads(attention.attend(node.getFloat("softcap")), node.input(Query)),
       key, value});
}

ArrayRef<OpEntry> getGroupQueryOps() {
  static const OpEntry ops[] = {
      microsoft("GroupQueryAttention", {1, 11, 3}, buildGroupQueryAttention,
                "No head sinks, quantised cache or normalisation of heads. "
                "With `--state`, no padded batch"),
  };
  return ops;
}

} // namespace nn::onnx
