// Ops that read at indices.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Movement.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::onnx {

/// The only index, if it is static or comes from shapes.
static std::optional<Dim> getOnlyIndex(Value indices) {
  if (countElements(shapeOf(indices)) != 1)
    return std::nullopt;
  std::optional<Dims> known = getKnownElements(indices);
  return known ? std::optional(known->front()) : std::nullopt;
}

static LogicalResult buildGather(Node &node) {
  Value data = node.input(0), indices = node.input(1);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(data));
  if (failed(axis))
    return failure();
  Dims shape = dimsOf(data);
  Dim size = shape[*axis];
  std::optional<Dim> index = getOnlyIndex(indices);
  if (!index)
    return node.yield(
        take(node, data, resolveIndices(node, indices, size), *axis));
  node.checkRange(indices, -size, size - 1, "an index");
  Value picked = sliceAxis(node, data, *axis, countFromEnd(*index, size), 1);
  return node.yield(
      node.reshape(picked, shape.takeFront(*axis)
                               .join(dimsOf(indices))
                               .join(shape.dropFront(*axis + 1))));
}

static LogicalResult buildGatherElements(Node &node) {
  Value data = node.input(0), indices = node.input(1);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(data));
  if (failed(axis) || failed(checkFitsInside(node, indices, data, *axis)))
    return failure();
  Dims reach = dimsOf(indices);
  reach[*axis] = dimsOf(data)[*axis];
  Value reached = node.slice(data, Dims(reach.size(), 0), reach);
  return node.yield(node.make<GatherOp>(
      reached, resolveIndices(node, indices, reach[*axis]), *axis));
}

static LogicalResult buildGatherND(Node &node) {
  Value data = node.input(0), points = node.input(1);
  int64_t batchAxes = node.getInt("batch_dims");
  if (failed(node.checkAtLeast(batchAxes, "batch_dims", 0)) ||
      failed(node.checkMinRank(points, "the indices", batchAxes + 1)) ||
      failed(node.checkMinRank(data, "the data", batchAxes + 1)))
    return failure();
  Dims batch = dimsOf(points).takeFront(batchAxes);
  Dims shape = dimsOf(data).dropFront(batchAxes);
  FailureOr<int64_t> depth = getPointDepth(node, points, std::ssize(shape));
  if (failed(depth))
    return failure();
  Dims picked = dimsOf(points).dropBack();
  points = resolvePoints(node, points, shape);
  if (batchAxes == 0 || !points)
    return node.yield(gatherPoints(node, data, points));

  // The batch becomes one more coordinate.
  Dim batches = batch.product(), count = picked.dropFront(batchAxes).product();
  data = node.withShape(data, "the data", batch.join(shape));
  Value numbers = node.convert(node.iota(batches, 0, 3), elementTypeOf(points));
  points = node.concat({node.broadcast(numbers, {batches, count, 1}),
                        node.reshape(points, {batches, count, *depth})},
                       2);
  Value found =
      gatherPoints(node, node.reshape(data, Dims{batches}.join(shape)), points);
  return node.yield(node.reshape(found, picked.join(shape.dropFront(*depth))));
}

static LogicalResult buildReverseSequence(Node &node) {
  Value input = node.input(0);
  if (failed(node.checkMinRank(input, "the input", 2)))
    return failure();
  FailureOr<Shape> axes = node.resolveAxes(
      {node.getInt("batch_axis", 1), node.getInt("time_axis", 0)}, 2);
  if (failed(axes))
    return failure();
  int64_t batchAxis = axes->front(), timeAxis = axes->back();
  Value lengths =
      node.withShape(node.input(1), "the lengths", {dimsOf(input)[batchAxis]});
  return node.yield(
      reverseSequences(node, input, lengths, batchAxis, timeAxis));
}

ArrayRef<OpEntry> getGatherOps() {
  static const OpEntry ops[] = {
      {"Gather", {2}, buildGather, Floats::Stored},
      {"GatherElements", {2}, buildGatherElements, Floats::Stored},
      {"GatherND", {2}, buildGatherND, Floats::Stored},
      {"ReverseSequence", {2}, buildReverseSequence, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
