#include "nn/Builders/Reductions.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Expr.h"
#include "nn/Builders/Indexing.h"

using namespace mlir;

namespace nn {

Value findExtreme(GraphBuilder &b, Value input, Reduction kind, int64_t axis) {
  Value extreme = b.make<ReduceOp>(input, kind, Shape{axis});
  if (!extreme)
    return {};
  Dim size = dimsOf(input)[axis];
  Value indices = b.iota(size, axis, rankOf(input));
  Value isExtreme = b.compare(input, Comparison::Equal, extreme);
  if (getExpressedType(elementTypeOf(input)).isFloat())
    isExtreme =
        b.make<OrOp>(isExtreme, b.compare(input, Comparison::NotEqual, input));
  Value candidates = b.select(isExtreme, indices, b.sizeLike(indices, size));
  return b.make<ReduceOp>(candidates, Reduction::Min, Shape{axis});
}

Value sumCumulatively(GraphBuilder &b, Value input, int64_t axis,
                      bool isExclusive, bool isReversed) {
  if (b.hasFailed())
    return {};
  Dim size = dimsOf(input)[axis];
  auto orient = [&](Value x) {
    return isReversed ? reverseAxis(b, x, axis) : x;
  };
  Shape low(rankOf(input), 0), high = low;
  if (isExclusive && size != 0) {
    low[axis] = 1;
    high[axis] = -1;
  }
  Value terms = padOrCrop(b, orient(input), low, high, Value());
  return orient(b.make<CumSumOp>(terms, axis));
}

Value multiplyCumulatively(GraphBuilder &b, Value input, int64_t axis,
                           bool isExclusive, bool isReversed) {
  auto orient = [&](Value x) { return isReversed ? reverseAxis(b, x, 0) : x; };
  Value rows = orient(withAxisMoved(b, input, axis, 0));
  if (!rows)
    return {};
  Dims shape = dimsOf(rows);
  FailureOr<Values> results = buildCountedLoop(
      b, shape[0], fillLike(b, rows, shape.dropFront(), 1),
      [&](GraphBuilder &inner, Dim iteration, ValueRange before) {
        Value after = inner.make<MulOp>(
            before[0], pickFromAxis(inner, rows, 0, iteration));
        return Iteration{{}, {after}, {isExclusive ? before[0] : after}};
      });
  return failed(results) ? Value()
                         : withAxisMoved(b, orient(results->back()), 0, axis);
}

Value multiplyBySumming(GraphBuilder &b, Value lhs, Value rhs) {
  if (b.hasFailed())
    return {};
  Expr rows = Expr(b, lhs).expand(rankOf(lhs));
  Expr columns = Expr(b, rhs).expand(rankOf(rhs) - 2);
  int64_t depthAxis = std::max(rankOf(lhs), rankOf(rhs)) - 1;
  return removeAxis(b, (rows * columns).sum(depthAxis), depthAxis);
}

} // namespace nn
