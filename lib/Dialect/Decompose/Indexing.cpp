#include "nn/Dialect/Decompose.h"

using namespace mlir;
using namespace nn;

Value nn::insertAxis(GraphBuilder &b, Value input, int64_t axis) {
  if (b.hasFailed())
    return {};
  Shape shape(shapeOf(input));
  shape.insert(shape.begin() + axis, 1);
  return b.reshape(input, shape);
}

Value nn::sliceAxis(GraphBuilder &b, Value input, int64_t axis, int64_t start,
                    int64_t size, int64_t stride) {
  if (b.hasFailed())
    return {};
  Shape sizes(shapeOf(input)), starts(sizes.size(), 0),
      strides(sizes.size(), 1);
  starts[axis] = start;
  sizes[axis] = size;
  strides[axis] = stride;
  return b.slice(input, starts, sizes, strides);
}

Value nn::fillLike(GraphBuilder &b, Value other, ArrayRef<int64_t> shape,
                   double value) {
  return b.broadcast(b.like(other, value), shape);
}

Value nn::toIndices(GraphBuilder &b, Value integers) {
  if (b.hasFailed())
    return {};
  // Any other type is left for the op that takes it to report.
  Type element = elementTypeOf(integers);
  if (!element.isInteger() || element.isInteger(1))
    return integers;
  return b.convert(integers,
                   b.getIntegerType(getElementBytes(element) > 4 ? 64 : 32));
}

Value nn::isInRange(GraphBuilder &b, Value index, int64_t size) {
  Value isBelow = b.compare(index, Comparison::Less, b.like(index, size));
  return b.make<AndOp>(
      isBelow, b.compare(index, Comparison::GreaterEqual, b.like(index, 0)));
}

Value nn::flattenCoordinates(GraphBuilder &b, ValueRange coordinates,
                             ArrayRef<int64_t> shape) {
  if (coordinates.empty())
    return b.integers(b.getI32Type(), {}, 0);
  Value offset = coordinates.front();
  if (coordinates.size() == 1)
    return offset;
  Value isInside = isInRange(b, offset, shape.front());
  for (auto [index, size] : llvm::drop_begin(llvm::zip(coordinates, shape))) {
    offset = b.make<AddOp>(b.make<MulOp>(offset, b.like(offset, size)), index);
    isInside = b.make<AndOp>(isInside, isInRange(b, index, size));
  }
  return b.select(isInside, offset, b.like(offset, -1));
}

Value nn::take(GraphBuilder &b, Value input, Value indices, int64_t axis,
               int64_t batchAxes) {
  if (b.hasFailed())
    return {};
  ArrayRef<int64_t> shape = shapeOf(input), after = shape.drop_front(axis + 1);
  ArrayRef<int64_t> picked = shapeOf(indices).drop_front(batchAxes);
  int64_t batches = countElements(shape.take_front(batchAxes));
  int64_t outer = countElements(shape.slice(batchAxes, axis - batchAxes));
  Value table =
      b.reshape(input, {batches, outer, shape[axis], countElements(after)});
  Value rows =
      b.reshape(toIndices(b, indices), {batches, 1, countElements(picked), 1});
  Shape result(shape.take_front(axis));
  llvm::append_range(result, picked);
  llvm::append_range(result, after);
  return b.reshape(b.make<GatherOp>(table, rows, 2), result);
}

namespace {
/// A tensor as a matrix, with a row for each position that points can name.
struct PointedRows {
  PointedRows(GraphBuilder &b, Value input, Value points) {
    ArrayRef<int64_t> shape = shapeOf(input);
    int64_t depth = shapeOf(points).back();
    picked.assign(shapeOf(points).drop_back());
    count = countElements(picked);
    llvm::append_range(picked, shape.drop_front(depth));
    width = countElements(shape.drop_front(depth));
    matrix = b.reshape(input, {countElements(shape.take_front(depth)), width});

    Value table = b.reshape(toIndices(b, points), {count, depth});
    auto columns = llvm::map_to_vector(llvm::seq(depth), [&](int64_t axis) {
      return sliceAxis(b, table, 1, axis, 1);
    });
    rows = b.broadcast(flattenCoordinates(b, columns, shape), {count, 1});
  }

  Value matrix, rows;
  /// The shape of what the points name, and the same as a matrix.
  Shape picked;
  int64_t count, width;
};
} // namespace

Value nn::gatherPoints(GraphBuilder &b, Value input, Value points) {
  if (b.hasFailed())
    return {};
  PointedRows view(b, input, points);
  return b.reshape(b.make<GatherOp>(view.matrix, view.rows, 0), view.picked);
}

Value nn::scatterPoints(GraphBuilder &b, Value input, Value points,
                        Value updates, std::optional<Reduction> kind) {
  if (b.hasFailed())
    return {};
  PointedRows view(b, input, points);
  Value rows =
      b.reshape(b.broadcast(updates, view.picked), {view.count, view.width});
  ReductionAttr combiner;
  if (kind)
    combiner = b.getAttr<ReductionAttr>(adaptToBooleans(*kind, input));
  return b.reshape(b.make<ScatterOp>(view.matrix, view.rows, rows, 0, combiner),
                   shapeOf(input));
}
