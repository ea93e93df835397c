// Ops that write a tensor at run-time indices.

#include "OpTable.h"

#include "nn/Dialect/Decompose.h"

using namespace mlir;

namespace nn::tflite {

static LogicalResult buildScatterNd(Node &node) {
  Value points = node.input(0), updates = node.input(1);
  FailureOr<Shape> shape = node.getInts(2, "the shape");
  if (failed(shape) || failed(node.checkMinRank(points, "the indices", 1)))
    return failure();
  Value zeros = fillLike(node, updates, *shape, 0);
  int64_t depth = shapeOf(points).back();
  if (!zeros || failed(node.checkMinRank(zeros, "the result", depth)))
    return failure();
  Shape picked(shapeOf(points).drop_back());
  picked.append(shape->begin() + depth, shape->end());
  if (failed(node.checkShape(updates, "the updates", picked)))
    return failure();
  return node.yield(
      scatterPoints(node, zeros, points, updates, Reduction::Sum));
}

static LogicalResult buildSparseToDense(Node &node) {
  FailureOr<Shape> shape = node.getInts(1, "the shape");
  if (failed(shape))
    return failure();
  Value points = node.input(0);
  if (rankOf(points) < 2)
    points = node.reshape(points, {countElements(shapeOf(points)), 1});
  Value dense = node.broadcast(node.reshape(node.input(3), {}), *shape);
  if (!dense ||
      failed(node.checkShape(points, "the indices",
                             {shapeOf(points)[0], std::ssize(*shape)})))
    return failure();
  return node.yield(
      scatterPoints(node, dense, points, node.input(2), std::nullopt));
}

/// What a segment with no elements holds.
static Value getEmptySegment(Node &node, Value data, Reduction kind) {
  if (kind == Reduction::Sum || kind == Reduction::Product)
    return node.like(data, kind == Reduction::Product);
  // It saturates in an integer.
  double most = std::numeric_limits<float>::max();
  return node.like(data, kind == Reduction::Max ? -most : most);
}

static LogicalResult yieldSegments(Node &node, Reduction kind, int64_t count) {
  Value data = node.input(0), ids = node.input(1);
  if (failed(node.checkShape(ids, "the segment ids",
                             shapeOf(data).take_front(rankOf(ids)))))
    return failure();
  Shape shape{count};
  llvm::append_range(shape, shapeOf(data).drop_front(rankOf(ids)));
  Value empty = node.broadcast(getEmptySegment(node, data, kind), shape);
  return node.yield(scatterPoints(
      node, empty, insertAxis(node, ids, rankOf(ids)), data, kind));
}

static LogicalResult buildSegmentSum(Node &node) {
  FailureOr<Shape> ids = node.getInts(1, "the segment ids");
  if (failed(ids) || failed(node.checkAtLeast(*ids, "the segment ids", 0)))
    return failure();
  return yieldSegments(node, Reduction::Sum,
                       ids->empty() ? 0 : *llvm::max_element(*ids) + 1);
}

template <Reduction kind>
static LogicalResult buildUnsorted(Node &node) {
  FailureOr<Shape> count = node.getInts(2, "the number of segments", 1);
  return failed(count) ? failure() : yieldSegments(node, kind, count->front());
}

ArrayRef<OpEntry> getScatterOps() {
  static const OpEntry ops[] = {
      {"SCATTER_ND", {3}, buildScatterNd},
      {"SEGMENT_SUM", {2}, buildSegmentSum, "With constant segment ids"},
      {"SPARSE_TO_DENSE", {4}, buildSparseToDense},
      {"UNSORTED_SEGMENT_MAX", {3}, buildUnsorted<Reduction::Max>},
      {"UNSORTED_SEGMENT_MIN", {3}, buildUnsorted<Reduction::Min>},
      {"UNSORTED_SEGMENT_PROD", {3}, buildUnsorted<Reduction::Product>},
      {"UNSORTED_SEGMENT_SUM", {3}, buildUnsorted<Reduction::Sum>},
  };
  return ops;
}

} // namespace nn::tflite
