// Ops that write at indices.

#include "Indices.h"
#include "OpTable.h"

#include "nn/Dialect/Decompose.h"

using namespace mlir;

namespace nn::onnx {

static std::optional<Reduction> getReduction(Node &node) {
  StringRef name =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min"});
  if (name == "add")
    return Reduction::Sum;
  return name == "mul" ? Reduction::Product : symbolizeReduction(name);
}

static Value scatter(Node &node, Value data, Value indices, Value updates,
                     int64_t axis) {
  std::optional<Reduction> kind = getReduction(node);
  if (node.hasFailed())
    return {};
  ReductionAttr combiner;
  if (kind)
    combiner = node.getAttr<ReductionAttr>(adaptToBooleans(*kind, data));
  return node.make<ScatterOp>(data, indices, updates, axis, combiner);
}

static LogicalResult buildScatterElements(Node &node) {
  Value data = node.input(0), indices = node.input(1);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(data));
  if (failed(axis) || failed(checkFitsInside(node, indices, data, *axis)))
    return failure();
  Dims shape = dimsOf(data), reach = dimsOf(indices);
  Value updates = node.withShape(node.input(2), "the updates", reach);
  indices = resolveIndices(node, indices, shape[*axis]);
  reach[*axis] = shape[*axis];
  if (reach == shape)
    return node.yield(scatter(node, data, indices, updates, *axis));

  // The indices may cover only a corner of the data.
  SmallVector<Value> coordinates;
  for (auto [index, size] : llvm::enumerate(reach))
    coordinates.push_back(node.convert(
        std::cmp_equal(index, *axis) ? indices
                                     : node.iota(size, index, rankOf(data)),
        node.getI64Type()));
  Value offsets = flatten(node, flattenCoordinates(node, coordinates, shape));
  Value flat =
      scatter(node, flatten(node, data), offsets, flatten(node, updates), 0);
  return node.yield(node.reshape(flat, shape));
}

static LogicalResult buildScatterND(Node &node) {
  Value data = node.input(0), points = node.input(1);
  FailureOr<int64_t> depth = getPointDepth(node, points, rankOf(data));
  if (failed(depth))
    return failure();
  Dims shape = dimsOf(data);
  Value updates =
      node.withShape(node.input(2), "the updates",
                     dimsOf(points).dropBack().join(shape.dropFront(*depth)));
  points = resolvePoints(node, points, shape);
  return node.yield(
      scatterPoints(node, data, points, updates, getReduction(node)));
}

static LogicalResult buildTensorScatter(Node &node) {
  Value cache = node.input(0), update = node.input(1);
  int64_t rank = rankOf(cache);
  FailureOr<int64_t> axis = node.getAxis(-2, rank);
  if (failed(axis) || failed(node.checkRank(update, "the update", rank)))
    return failure();
  if (*axis == 0)
    return node.error() << "the axis must not be the batch's";
  Dim capacity = dimsOf(cache)[*axis], length = dimsOf(update)[*axis];
  node.checkRange(length, 0, capacity, "the update's length");
  bool isCircular =
      node.getChoice("mode", {"linear", "circular"}) == "circular";
  Value places =
      node.convert(node.iota(length, *axis, rank), node.getI64Type());
  if (node.input(2)) {
    Dims column(rank, 1);
    column[0] = dimsOf(cache)[0];
    Value starts =
        node.withShape(node.input(2), "the write indices", {column[0]});
    if (!isCircular)
      node.checkRange(starts, 0, capacity - length, "a write index");
    places = node.make<AddOp>(places, node.reshape(starts, column));
  }
  if (isCircular)
    places = floorRemainder(node, places, node.sizeLike(places, capacity));
  return node.yield(
      node.make<ScatterOp>(cache, places, update, *axis, ReductionAttr()));
}

ArrayRef<OpEntry> getScatterOps() {
  static const OpEntry ops[] = {
      {"Scatter", {3}, buildScatterElements, Floats::Wide},
      {"ScatterElements", {3}, buildScatterElements, Floats::Wide},
      {"ScatterND", {3}, buildScatterND, Floats::Wide},
      {"TensorScatter", {2, 3}, buildTensorScatter, Floats::Wide},
  };
  return ops;
}

} // namespace nn::onnx
