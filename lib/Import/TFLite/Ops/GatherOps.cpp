// Ops that read a tensor at run-time indices.

#include "Import/TFLite/Ops/Utils/Product.h"
#include "Import/TFLite/SubgraphImporter.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn::tflite {

static LogicalResult buildGather(Node &node) {
  auto options = node.options<GatherOptions>();
  Value input = node.input(0), indices = node.input(1);
  FailureOr<int64_t> axis =
      node.resolveAxis(NN_OPTION(options, axis), rankOf(input));
  if (failed(axis))
    return failure();
  int64_t batchAxes = NN_OPTION(options, batch_dims);
  if (batchAxes < 0)
    batchAxes += rankOf(indices);
  std::string mismatch =
      "batch_dims " + std::to_string(NN_OPTION(options, batch_dims)) +
      " must count axes before axis " + std::to_string(*axis) +
      " that the input " + formatList(dimsOf(input)) +
      " shares with the indices " + formatList(dimsOf(indices));
  if (batchAxes < 0 || batchAxes > std::min(*axis, rankOf(indices)))
    return node.error() << mismatch;
  if (failed(node.requireEqual(dimsOf(input).takeFront(batchAxes),
                               dimsOf(indices).takeFront(batchAxes), mismatch)))
    return failure();
  node.checkRange(indices, 0, dimsOf(input)[*axis] - 1, "an index");
  return node.yield(take(node, input, indices, *axis, batchAxes));
}

static LogicalResult buildGatherNd(Node &node) {
  if (failed(node.checkMinRank(node.input(1), "the indices", 1)))
    return failure();
  Value input = node.input(0);
  Value points = node.fixAxis(1, rankOf(node.input(1)) - 1);
  if (!points ||
      failed(node.checkMinRank(input, "the input", shapeOf(points).back())) ||
      failed(node.checkPoints(points, dimsOf(input))))
    return failure();
  return node.yield(gatherPoints(node, input, points));
}

static LogicalResult buildEmbeddingLookup(Node &node) {
  if (failed(node.checkMinRank(node.input(1), "the table", 1)))
    return failure();
  node.checkRange(node.input(0), 0, dimsOf(node.input(1))[0] - 1, "an index");
  bool isHybrid = node.getStoredResult(0).type() == TensorType::FLOAT32;
  Value table = isHybrid ? getHybridWeights(node, 1) : node.input(1);
  return node.yield(take(node, table, node.input(0), 0));
}

static LogicalResult buildReverseSequence(Node &node) {
  auto options = node.options<ReverseSequenceOptions>();
  Value input = node.input(0);
  int64_t rank = rankOf(input);
  FailureOr<int64_t> axis = node.resolveAxis(NN_OPTION(options, seq_dim), rank);
  if (failed(axis))
    return failure();
  FailureOr<int64_t> batch =
      node.resolveAxis(NN_OPTION(options, batch_dim), rank);
  if (failed(batch) || failed(node.checkShape(node.input(1), "the lengths",
                                              {dimsOf(input)[*batch]})))
    return failure();
  if (*axis == *batch)
    return node.error() << "seq_dim and batch_dim are both axis " << *axis;
  return node.yield(
      reverseSequences(node, input, node.input(1), *batch, *axis));
}

/// Moves the update to its place in a tensor of the input's shape, and chooses
/// between the two, which makes one parallel kernel. In a subgraph, which may
/// be a loop's body, a scatter is better: it can leave the rest where it is.
static LogicalResult buildUpdateSlice(Node &node) {
  Value input = node.input(0), update = node.input(1);
  int64_t rank = rankOf(input);
  Dims sizes = dimsOf(update), shape = dimsOf(input);
  if (failed(node.requireAtMost(sizes, shape,
                                "the update " + formatList(sizes) +
                                    " does not fit in " + formatList(shape))) ||
      failed(node.checkShape(node.input(2), "the start", {rank})))
    return failure();
  Shape axes = llvm::filter_to_vector(llvm::seq(rank), [&](int64_t axis) {
    return sizes[axis] != shape[axis];
  });
  auto getStart = [&](int64_t axis) {
    Expr start = Expr(node, node.input(2)).slice(0, axis, 1);
    return start.max(0).min(shape[axis] - sizes[axis]).toIndex();
  };
  if (axes.size() == 1 && !isComplex(input) &&
      node.getImporter().getModel().callStack.size() > 1) {
    Expr places = getStart(axes[0]) + node.iota(sizes[axes[0]], axes[0], rank);
    return node.yield(
        node.make<ScatterOp>(input, places, update, axes[0], ReductionAttr()));
  }
  Value isUpdated = node.integers(node.getI1Type(), {}, 1);
  for (int64_t axis : axes) {
    Expr source =
        Expr(node, node.iota(shape[axis], axis, rank)) - getStart(axis);
    update = node.make<GatherOp>(update, source, axis);
    isUpdated =
        node.make<AndOp>(isUpdated, isInRange(node, source, sizes[axis]));
  }
  return node.yield(node.select(isUpdated, update, input));
}

ArrayRef<OpEntry> getGatherOps() {
  static const OpEntry ops[] = {
      {"DYNAMIC_UPDATE_SLICE", {3}, buildUpdateSlice},
      {"EMBEDDING_LOOKUP", {2}, buildEmbeddingLookup},
      {"GATHER", {2}, buildGather},
      {"GATHER_ND", {2}, buildGatherNd},
      {"REVERSE_SEQUENCE", {2}, buildReverseSequence},
  };
  return ops;
}

} // namespace nn::tflite
