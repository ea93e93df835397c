#include "nn/Builders/Indexing.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/Numeric.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;
using namespace nn;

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

Value nn::isInRange(GraphBuilder &b, Value index, Dim size) {
  Value isBelow = b.compare(index, Comparison::Less, b.sizeLike(index, size));
  return b.make<AndOp>(
      isBelow, b.compare(index, Comparison::GreaterEqual, b.like(index, 0)));
}

Value nn::flattenCoordinates(GraphBuilder &b, ValueRange coordinates,
                             const Dims &shape) {
  if (coordinates.empty())
    return b.integers(b.getI32Type(), {}, 0);
  Value offset = coordinates.front();
  if (coordinates.size() == 1)
    return offset;
  Value isInside = isInRange(b, offset, shape.front());
  for (auto [index, size] : llvm::drop_begin(llvm::zip(coordinates, shape))) {
    offset =
        b.make<AddOp>(b.make<MulOp>(offset, b.sizeLike(offset, size)), index);
    isInside = b.make<AndOp>(isInside, isInRange(b, index, size));
  }
  return b.select(isInside, offset, b.like(offset, -1));
}

Value nn::take(GraphBuilder &b, Value input, Value indices, int64_t axis,
               int64_t batchAxes) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(input), after = shape.dropFront(axis + 1);
  Dims picked = dimsOf(indices).dropFront(batchAxes);
  Dim batches = shape.takeFront(batchAxes).product();
  Dim outer = shape.slice(batchAxes, axis - batchAxes).product();
  Value table =
      b.reshape(input, {batches, outer, shape[axis], after.product()});
  Value rows =
      b.reshape(toIndices(b, indices), {batches, 1, picked.product(), 1});
  Dims result = shape.takeFront(axis).join(picked).join(after);
  return b.reshape(b.make<GatherOp>(table, rows, 2), result);
}

namespace {
/// A tensor as a matrix, with a row for each position that points can name.
struct PointedRows {
  PointedRows(GraphBuilder &b, Value input, Value points) {
    Dims shape = dimsOf(input);
    int64_t depth = shapeOf(points).back();
    picked = dimsOf(points).dropBack();
    count = picked.product();
    llvm::append_range(picked, shape.dropFront(depth));
    width = shape.dropFront(depth).product();
    matrix = b.reshape(input, {shape.takeFront(depth).product(), width});

    Value table = b.reshape(toIndices(b, points), {count, depth});
    auto columns = llvm::map_to_vector(llvm::seq(depth), [&](int64_t axis) {
      return sliceAxis(b, table, 1, axis, 1);
    });
    rows = b.broadcast(flattenCoordinates(b, columns, shape), {count, 1});
  }

  Value matrix, rows;
  /// The shape of what the points name, and the same as a matrix.
  Dims picked;
  Dim count, width;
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
                   dimsOf(input));
}

// Each true flag's position is written to the place that their count gives it.
Value nn::findTrue(GraphBuilder &b, Value flags) {
  Value ones = b.convert(flags, b.getI32Type());
  Value total = b.make<ReduceOp>(ones, Reduction::Sum, Shape{0});
  if (!total)
    return {};
  Dim count = makeSizeSymbol(b.getContext());
  if (std::optional<Dims> known = getKnownElements(total))
    count = known->front();
  else
    SizeOp::create(b, total, 0, count);
  Value places = b.make<MulOp>(b.make<CumSumOp>(ones, 0), ones);
  places = b.make<SubOp>(places, b.like(places, 1));
  Value positions = b.iota(dimsOf(flags)[0]);
  return b.make<ScatterOp>(fillLike(b, positions, {count}, 0), places,
                           positions, 0, ReductionAttr());
}

Value nn::pickFromAxis(GraphBuilder &b, Value input, int64_t axis, Dim index) {
  // A loop over an empty axis makes no iteration, but its body must still be
  // built.
  if (input && dimsOf(input)[axis] == 0 && !index.isStatic())
    return take(b, input, b.integers(b.getI32Type(), {}, 0), axis);
  return removeAxis(b, sliceAxis(b, input, axis, index, 1), axis);
}

Value nn::reverseSequences(GraphBuilder &b, Value input, Value lengths,
                           int64_t batchAxis, int64_t timeAxis) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(input), column(shape.size(), 1);
  column[batchAxis] = shape[batchAxis];
  b.checkRange(lengths, 0, shape[timeAxis], "a length");
  Expr length = Expr(b, lengths).reshape(column).toIndex();
  Expr time(b, b.iota(shape[timeAxis], timeAxis, rankOf(input)));
  Expr source = (time < length).choose(length - time - 1.0, time);
  return b.make<GatherOp>(input, source, timeAxis);
}
