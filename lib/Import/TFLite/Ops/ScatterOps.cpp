// Ops that write a tensor at run-time indices.

#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Movement.h"

using namespace mlir;

namespace nn::tflite {

static LogicalResult buildScatterNd(Node &node) {
  Value points = node.input(0), updates = node.input(1);
  FailureOr<Dims> shape = node.getDims(2, "the shape");
  if (failed(shape) || failed(node.checkMinRank(points, "the indices", 1)))
    return failure();
  points = node.fixAxis(0, rankOf(points) - 1);
  Value zeros = fillLike(node, updates, *shape, 0);
  if (!zeros)
    return failure();
  int64_t depth = shapeOf(points).back();
  if (failed(node.checkMinRank(zeros, "the result", depth)) ||
      failed(node.checkShape(
          updates, "the updates",
          dimsOf(points).dropBack().join(shape->dropFront(depth)))) ||
      failed(node.checkPoints(points, *shape)))
    return failure();
  return node.yield(
      scatterPoints(node, zeros, points, updates, Reduction::Sum));
}

static LogicalResult buildSparseToDense(Node &node) {
  FailureOr<Dims> shape = node.getDims(1, "the shape");
  if (failed(shape))
    return failure();
  Value points = node.input(0);
  if (rankOf(points) < 2)
    points = node.reshape(points, {dimsOf(points).product(), 1});
  Value dense = node.broadcast(node.reshape(node.input(3), {}), *shape);
  if (!dense)
    return failure();
  Dims table{dimsOf(points)[0], std::ssize(*shape)};
  if (failed(node.checkShape(points, "the indices", table)))
    return failure();
  points = node.reshape(points, table);
  if (!points || failed(node.checkPoints(points, *shape)))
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

static LogicalResult yieldSegments(Node &node, Reduction kind, Dim count) {
  Value data = node.input(0), ids = node.input(1);
  int64_t shared = std::min(rankOf(ids), rankOf(data));
  if (failed(node.checkShape(ids, "the segment ids",
                             dimsOf(data).takeFront(shared))))
    return failure();
  Dims shape = Dims{count}.join(dimsOf(data).dropFront(shared));
  Value empty = node.broadcast(getEmptySegment(node, data, kind), shape);
  return node.yield(scatterPoints(
      node, empty, insertAxis(node, ids, rankOf(ids)), data, kind));
}

static LogicalResult buildSegmentSum(Node &node) {
  Value ids = node.input(1);
  node.checkRange(ids, 0, kMaxDimension - 1, "a segment id");
  ids = node.reshape(toIndices(node, ids), {dimsOf(ids).product()});
  Value candidates = node.concat({ids, fillLike(node, ids, {1}, -1)}, 0);
  FailureOr<Dims> last =
      node.readDims(node.make<ReduceOp>(candidates, Reduction::Max, Shape{0}));
  return failed(last) ? failure()
                      : yieldSegments(node, Reduction::Sum, last->front() + 1);
}

template <Reduction kind>
static LogicalResult buildUnsorted(Node &node) {
  FailureOr<Dims> count = node.getDims(2, "the number of segments", 1);
  if (failed(count))
    return failure();
  // A negative one drops its element.
  node.checkRange(node.input(1), -kMaxSizeValue, count->front() - 1,
                  "a segment id");
  return yieldSegments(node, kind, count->front());
}

ArrayRef<OpEntry> getScatterOps() {
  static const OpEntry ops[] = {
      {"SCATTER_ND", {3}, buildScatterNd},
      {"SEGMENT_SUM", {2}, buildSegmentSum},
      {"SPARSE_TO_DENSE", {4}, buildSparseToDense},
      {"UNSORTED_SEGMENT_MAX", {3}, buildUnsorted<Reduction::Max>},
      {"UNSORTED_SEGMENT_MIN", {3}, buildUnsorted<Reduction::Min>},
      {"UNSORTED_SEGMENT_PROD", {3}, buildUnsorted<Reduction::Product>},
      {"UNSORTED_SEGMENT_SUM", {3}, buildUnsorted<Reduction::Sum>},
  };
  return ops;
}

} // namespace nn::tflite
