// Ops that read a tensor at run-time indices.

#include "OpTable.h"

#include "nn/Dialect/Decompose.h"

using namespace mlir;

namespace nn::tflite {

static LogicalResult buildGather(Node &node) {
  const auto &options = node.options<GatherOptions>();
  Value input = node.input(0), indices = node.input(1);
  FailureOr<int64_t> axis = node.resolveAxis(options.axis(), rankOf(input));
  if (failed(axis))
    return failure();
  int64_t batchAxes = options.batch_dims();
  if (batchAxes < 0)
    batchAxes += rankOf(indices);
  if (batchAxes < 0 || batchAxes > std::min(*axis, rankOf(indices)) ||
      shapeOf(input).take_front(batchAxes) !=
          shapeOf(indices).take_front(batchAxes))
    return node.error() << "batch_dims " << options.batch_dims()
                        << " must count axes before axis " << *axis
                        << " that the input " << formatList(shapeOf(input))
                        << " shares with the indices "
                        << formatList(shapeOf(indices));
  return node.yield(take(node, input, indices, *axis, batchAxes));
}

static LogicalResult buildGatherNd(Node &node) {
  Value input = node.input(0), points = node.input(1);
  if (failed(node.checkMinRank(points, "the indices", 1)) ||
      failed(node.checkMinRank(input, "the input", shapeOf(points).back())))
    return failure();
  return node.yield(gatherPoints(node, input, points));
}

static LogicalResult buildEmbeddingLookup(Node &node) {
  if (failed(node.checkMinRank(node.input(1), "the table", 1)))
    return failure();
  return node.yield(take(node, node.input(1), node.input(0), 0));
}

static LogicalResult buildReverseSequence(Node &node) {
  const auto &options = node.options<ReverseSequenceOptions>();
  Value input = node.input(0);
  int64_t rank = rankOf(input);
  FailureOr<int64_t> axis = node.resolveAxis(options.seq_dim(), rank);
  if (failed(axis))
    return failure();
  FailureOr<int64_t> batch = node.resolveAxis(options.batch_dim(), rank);
  if (failed(batch) || failed(node.checkShape(node.input(1), "the lengths",
                                              shapeOf(input)[*batch])))
    return failure();
  if (*axis == *batch)
    return node.error() << "seq_dim and batch_dim are both axis " << *axis;
  Shape shape(rank, 1);
  shape[*batch] = shapeOf(input)[*batch];
  Value lengths =
      node.reshape(node.convert(node.input(1), node.getI32Type()), shape);
  Value steps = node.iota(shapeOf(input)[*axis], *axis, rank);
  Value mirrored =
      node.make<SubOp>(node.make<SubOp>(lengths, node.like(lengths, 1)), steps);
  Value indices = node.select(node.compare(steps, Comparison::Less, lengths),
                              mirrored, steps);
  return node.yield(node.make<GatherOp>(input, indices, *axis));
}

/// Moves the update to its place in a tensor of the input's shape, and chooses
/// between the two, which makes one parallel kernel.
static LogicalResult buildUpdateSlice(Node &node) {
  Value input = node.input(0), update = node.input(1);
  int64_t rank = rankOf(input);
  Shape sizes(shapeOf(update));
  if (!llvm::equal(sizes, shapeOf(input), std::less_equal()))
    return node.error() << "the update " << formatList(sizes)
                        << " does not fit in " << formatList(shapeOf(input));
  if (failed(node.checkShape(node.input(2), "the start", rank)))
    return failure();
  Value isUpdated = node.integers(node.getI1Type(), {}, 1);
  for (auto [axis, size, length] : llvm::enumerate(sizes, shapeOf(input))) {
    if (size == length)
      continue;
    Value start = sliceAxis(node, node.input(2), 0, axis, 1);
    start = node.make<MinOp>(node.clamp(start, 0, INFINITY),
                             node.like(start, length - size));
    Value steps = node.iota(length, axis, rank);
    Value source =
        node.make<SubOp>(steps, node.convert(start, node.getI32Type()));
    update = node.make<GatherOp>(update, source, axis);
    isUpdated = node.make<AndOp>(isUpdated, isInRange(node, source, size));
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
