// Ops that choose elements by their values.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Movement.h"

using namespace mlir;

namespace nn::onnx {

static Value toInt64(GraphBuilder &b, Value indices) {
  return b.convert(indices, b.getI64Type());
}

static Value findNonZero(GraphBuilder &b, Value input) {
  return findTrue(b, flatten(b, b.convert(input, b.getI1Type())));
}

static LogicalResult buildNonZero(Node &node) {
  Dims shape = dimsOf(node.input(0));
  Value offsets = toInt64(node, findNonZero(node, node.input(0)));
  if (!offsets)
    return failure();
  if (shape.size() == 1)
    return node.yield(insertAxis(node, offsets, 0));
  auto asColumn = [&](const Dims &values) {
    return node.sizes(node.getI64Type(), {std::ssize(values), 1}, values);
  };
  Value steps = node.make<DivOp>(offsets, asColumn(shape.getStrides()));
  return node.yield(node.make<RemOp>(steps, asColumn(shape)));
}

namespace {
/// The input and axis of an op that flattens its input if it has no axis.
struct AlongAxis {
  Value input;
  int64_t axis;
};
} // namespace

static FailureOr<AlongAxis> getOptionalAxis(Node &node) {
  Value input = node.has("axis") ? node.input(0) : flatten(node, node.input(0));
  if (!input)
    return failure();
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(input));
  if (failed(axis))
    return failure();
  return AlongAxis{input, *axis};
}

static LogicalResult buildCompress(Node &node) {
  FailureOr<AlongAxis> view = getOptionalAxis(node);
  if (failed(view))
    return failure();
  Value kept = findNonZero(node, node.input(1));
  node.checkRange(kept, 0, dimsOf(view->input)[view->axis] - 1,
                  "the position of a true condition");
  return node.yield(take(node, view->input, kept, view->axis));
}

/// The indices of the `count` least on the last axis, the earliest first.
static Value rankAscending(GraphBuilder &b, Value input, Dim count) {
  if (b.hasFailed())
    return {};
  // Negation would overflow at the least integer.
  Value reversed =
      isFloat(input)
          ? b.make<NegOp>(input)
          : b.make<XorOp>(input, b.integers(elementTypeOf(input), {}, -1));
  return b.makeAs<TopKOp>(b.getI32Type(), reversed, count);
}

static LogicalResult buildTopK(Node &node) {
  Value input = node.input(0);
  int64_t last = rankOf(input) - 1;
  FailureOr<int64_t> axis = node.getAxis(-1, last + 1);
  if (failed(axis) || (!node.input(1) && failed(node.require("k"))))
    return failure();
  FailureOr<Dim> k =
      node.input(1) ? node.readScalar(1, "k") : Dim(node.getInt("k"));
  if (failed(k))
    return failure();
  node.checkRange(*k, 0, dimsOf(input)[*axis], "k");
  Dim count = requireSize(node, *k, "k");
  // Without it, any order will do.
  node.ignore({"sorted"});
  Value rows = withAxisMoved(node, input, *axis, last);
  Value indices = node.getFlag("largest", true)
                      ? node.makeAs<TopKOp>(node.getI32Type(), rows, count)
                      : rankAscending(node, rows, count);
  indices = withAxisMoved(node, indices, last, *axis);
  return node.yield(
      {node.make<GatherOp>(input, indices, *axis), toInt64(node, indices)});
}

/// The order that sorts a matrix's rows, and keeps that of equal ones.
static Value sortRows(GraphBuilder &b, Value rows) {
  Dim count = dimsOf(rows)[0], width = dimsOf(rows)[1];
  if (width == 1)
    return rankAscending(b, flatten(b, rows), count);
  FailureOr<Values> sorted = buildCountedLoop(
      b, width, b.iota(count),
      [&](GraphBuilder &inner, Dim iteration, ValueRange order) {
        Value column = pickFromAxis(inner, rows, 1, width - 1 - iteration);
        Value keys = inner.make<GatherOp>(column, order[0], 0);
        Value moves = rankAscending(inner, keys, count);
        return Iteration{{}, {inner.make<GatherOp>(order[0], moves, 0)}};
      });
  return succeeded(sorted) ? sorted->front() : Value();
}

namespace {
/// Of a matrix's equal rows.
struct Groups {
  /// For each group.
  Value firstRows, counts;
  /// For each row.
  Value numbers;
};
} // namespace

/// The list that has `values[i]` at `order[i]`.
static Value unsort(GraphBuilder &b, Value values, Value order) {
  return b.make<ScatterOp>(values, order, values, 0, ReductionAttr());
}

static FailureOr<Groups> groupRows(GraphBuilder &b, Value rows) {
  Dim count = dimsOf(rows)[0];
  Value order = sortRows(b, rows), positions = b.iota(count);
  if (!order)
    return failure();
  Value sorted = take(b, rows, order, 0);
  Value previous =
      take(b, sorted, b.make<SubOp>(positions, b.like(positions, 1)), 0);
  Value differs =
      b.make<ReduceOp>(b.compare(sorted, Comparison::NotEqual, previous),
                       Reduction::Max, Shape{1});
  Value isFirst =
      b.make<OrOp>(flatten(b, differs), b.compare(positions, Comparison::Equal,
                                                  b.like(positions, 0)));
  Value firstRows = b.make<GatherOp>(order, findTrue(b, isFirst), 0);
  if (!firstRows)
    return failure();
  Value numbers = b.make<CumSumOp>(b.convert(isFirst, b.getI32Type()), 0);
  numbers = b.make<SubOp>(numbers, b.like(numbers, 1));
  Value counts = b.make<ScatterOp>(fillLike(b, numbers, dimsOf(firstRows), 0),
                                   numbers, fillLike(b, numbers, {count}, 1), 0,
                                   b.getAttr<ReductionAttr>(Reduction::Sum));
  return Groups{firstRows, counts, unsort(b, numbers, order)};
}

static Groups orderByFirstRow(GraphBuilder &b, const Groups &groups) {
  Dim count = dimsOf(groups.firstRows)[0];
  Value order = rankAscending(b, groups.firstRows, count);
  return {b.make<GatherOp>(groups.firstRows, order, 0),
          b.make<GatherOp>(groups.counts, order, 0),
          b.make<GatherOp>(unsort(b, b.iota(count), order), groups.numbers, 0)};
}

static LogicalResult buildUnique(Node &node) {
  FailureOr<AlongAxis> view = getOptionalAxis(node);
  if (failed(view))
    return failure();
  Value rows = withAxisMoved(node, view->input, view->axis, 0);
  if (!rows)
    return failure();
  if (elementTypeOf(rows).isInteger(1))
    rows = node.convert(rows, node.getI32Type());
  Dims shape = dimsOf(rows);
  rows = node.reshape(rows, {shape[0], shape.dropFront().product()});
  if (!rows)
    return failure();
  FailureOr<Groups> groups = groupRows(node, rows);
  if (failed(groups))
    return failure();
  if (!node.getFlag("sorted", true))
    groups = orderByFirstRow(node, *groups);
  return node.yield({take(node, view->input, groups->firstRows, view->axis),
                     toInt64(node, groups->firstRows),
                     toInt64(node, groups->numbers),
                     toInt64(node, groups->counts)});
}

ArrayRef<OpEntry> getSelectionOps() {
  static const OpEntry ops[] = {
      {"Compress", {2}, buildCompress, Floats::Stored},
      {"NonZero", {1}, buildNonZero},
      {"TopK", {1, 2, 2}, buildTopK, Floats::Wide, "Always sorted"},
      {"Unique", {1, 1, 4}, buildUnique},
  };
  return ops;
}

} // namespace nn::onnx
