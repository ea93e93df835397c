// Ops that combine the elements along axes.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Indices.h"
#include "Import/ONNX/Ops/Utils/RunTimeAxes.h"
#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Indexing.h"
#include "nn/Builders/Numeric.h"
#include "nn/Builders/Reductions.h"

using namespace mlir;

namespace nn::onnx {

namespace {
/// Reduces along static axes, which stay with size 1.
struct Reducer {
  Expr operator()(Expr x, Reduction kind) const { return x.reduce(kind, axes); }

  Shape axes;
};
} // namespace

using Method = Expr (*)(const Reducer &, Expr);

template <Reduction kind>
static Expr plain(const Reducer &reduce, Expr x) {
  return reduce(x, kind);
}

static Expr sumOfSizes(const Reducer &reduce, Expr x) {
  return reduce(x.apply<AbsOp>(), Reduction::Sum);
}

static Expr sumOfSquares(const Reducer &reduce, Expr x) {
  return reduce(x * x, Reduction::Sum);
}

static Expr length(const Reducer &reduce, Expr x) {
  return sumOfSquares(reduce, x).apply<SqrtOp>();
}

static Expr logOfSum(const Reducer &reduce, Expr x) {
  return reduce(x, Reduction::Sum).apply<LogOp>();
}

static Expr logOfSumOfExp(const Reducer &reduce, Expr x) {
  // Kept finite, since infinity less itself is NaN.
  Expr peak = reduce(x, Reduction::Max);
  peak = peak.where(peak.apply<AbsOp>() < INFINITY, 0);
  return logOfSum(reduce, (x - peak).apply<ExpOp>()) + peak;
}

/// For a method that has no integer form.
template <Method method>
static Expr inFloats(const Reducer &reduce, Expr x) {
  if (isFloat(x))
    return method(reduce, x);
  Expr result = method(reduce, x.as(x.getBuilder().getF64Type()));
  return x.with(x.getBuilder().convert(result, elementTypeOf(x)));
}

/// An axis may be listed twice, as in ONNX Runtime.
static FailureOr<Dims> getReducedAxes(Node &node, int64_t rank) {
  FailureOr<Dims> given = readListOrAttribute(node, 1, "axes");
  if (failed(given))
    return failure();
  if (!node.getFlag("noop_with_empty_axes") && given->empty())
    return Dims(llvm::to_vector(llvm::seq(rank)));
  if (!given->isStatic())
    return node.resolveRunTimeAxes(*given, rank);
  FailureOr<Shape> axes = node.resolveAxisSet(given->getStatic(), rank);
  if (failed(axes))
    return failure();
  return Dims(*axes);
}

static LogicalResult reduceBy(Node &node, Method method) {
  Value input = node.input(0);
  Dims shape = dimsOf(input), kept, paired;
  FailureOr<Dims> axes = getReducedAxes(node, rankOf(input));
  if (failed(axes))
    return failure();
  Dims flags = flagAxes(node, *axes, rankOf(input));
  for (auto [size, flag] : llvm::zip(shape, flags))
    kept.push_back(sizeIf(node, 1 - flag, size));

  Reducer reducer;
  if (axes->isStatic()) {
    reducer.axes = axes->getStatic();
  } else {
    // Each axis becomes a kept one and a reduced one, of which one has size 1.
    for (auto [size, flag, rest] : llvm::zip(shape, flags, kept)) {
      paired.append({rest, sizeIf(node, flag, size)});
      reducer.axes.push_back(std::ssize(paired) - 1);
    }
    input = node.reshape(input, paired);
  }
  if (!input)
    return failure();
  Value result = method(reducer, {node, input});
  return node.yield(node.reshape(
      result,
      node.getFlag("keepdims", true) ? kept : withoutAxes(node, shape, *axes)));
}

template <Method method>
static LogicalResult buildReduce(Node &node) {
  return reduceBy(node, method);
}

template <Reduction kind>
static LogicalResult buildArgExtreme(Node &node) {
  Value input = node.input(0);
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(input));
  if (failed(axis))
    return failure();
  Dim size = dimsOf(input)[*axis];
  node.checkRange(size, 1, kMaxDimension, "the size of the searched axis");
  bool takesLast = node.getFlag("select_last_index");
  Value index = findExtreme(
      node, takesLast ? reverseAxis(node, input, *axis) : input, kind, *axis);
  if (takesLast)
    index = node.make<SubOp>(node.sizeLike(index, size - 1), index);
  if (!node.getFlag("keepdims", true))
    index = removeAxis(node, index, *axis);
  return node.yield(node.convert(index, node.getI64Type()));
}

template <Value (*accumulate)(GraphBuilder &, Value, int64_t, bool, bool)>
static LogicalResult buildCumulative(Node &node) {
  Value input = node.input(0);
  Dims shape = dimsOf(input);
  FailureOr<Dims> axes = node.readList(1, "the axis", 1);
  if (succeeded(axes))
    axes = node.resolveRunTimeAxes(*axes, rankOf(input));
  if (failed(axes))
    return failure();
  Dim axis = axes->front();
  if (!axis.isStatic())
    input = node.reshape(input, splitAround(node, shape, axis));
  Value result = accumulate(node, input, axis.isStatic() ? axis.getStatic() : 1,
                            node.getFlag("exclusive"), node.getFlag("reverse"));
  return node.yield(node.reshape(result, shape));
}

/// It carries the greatest element so far, and the sum relative to that.
static LogicalResult buildLogCumSumExp(Node &node) {
  FailureOr<int64_t> axis = node.getAxis(0, rankOf(node.input(0)));
  if (failed(axis))
    return failure();
  Expr rows(node, withAxisMoved(node, node.input(0), *axis, 0));
  Dims shape = dimsOf(rows);
  Type element = elementTypeOf(rows), wide = node.getF64Type();
  FailureOr<Values> results = buildCountedLoop(
      node, shape[0],
      {rows.with(-INFINITY).broadcast(shape.dropFront()),
       rows.with(0).as(wide).broadcast(shape.dropFront())},
      [&](GraphBuilder &b, Dim iteration, ValueRange before) {
        Expr x(b, pickFromAxis(b, rows, 0, iteration)), peak = x.max(before[0]);
        auto weigh = [&](Expr term) {
          // Infinity less itself is NaN.
          return term.with(1)
              .where(term.equals(peak), (term - peak).apply<ExpOp>())
              .as(wide);
        };
        Expr sum = weigh({b, before[0]}) * before[1] + weigh(x);
        return Iteration{
            {}, {peak, sum}, {peak + logOfOnePlus((sum - 1).as(element))}};
      });
  return failed(results)
             ? failure()
             : node.yield(withAxisMoved(node, results->back(), 0, *axis));
}

ArrayRef<OpEntry> getReductionOps() {
  using enum Reduction;
  static const OpEntry ops[] = {
      {"ArgMax", {1}, buildArgExtreme<Max>},
      {"ArgMin", {1}, buildArgExtreme<Min>},
      {"CumProd", {2}, buildCumulative<multiplyCumulatively>},
      {"CumSum", {2}, buildCumulative<sumCumulatively>},
      {"LogCumSumExp", {1}, buildLogCumSumExp},
      {"ReduceL1", {1, 2}, buildReduce<sumOfSizes>},
      {"ReduceL2", {1, 2}, buildReduce<inFloats<length>>},
      {"ReduceLogSum", {1, 2}, buildReduce<inFloats<logOfSum>>},
      {"ReduceLogSumExp", {1, 2}, buildReduce<inFloats<logOfSumOfExp>>},
      {"ReduceMax",
       {1, 2},
       buildReduce<plain<Max>>,
       Floats::Wide,
       "Ignores NaN"},
      {"ReduceMean", {1, 2}, buildReduce<plain<Mean>>},
      {"ReduceMin",
       {1, 2},
       buildReduce<plain<Min>>,
       Floats::Wide,
       "Ignores NaN"},
      {"ReduceProd", {1, 2}, buildReduce<plain<Product>>},
      {"ReduceSum", {1, 2}, buildReduce<plain<Sum>>},
      {"ReduceSumSquare", {1, 2}, buildReduce<sumOfSquares>},
  };
  return ops;
}

} // namespace nn::onnx
