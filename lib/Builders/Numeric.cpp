#include "nn/Builders/Decompose.h"

using namespace mlir;
using namespace nn;

Reduction nn::adaptToBooleans(Reduction kind, Value operand) {
  if (!elementTypeOf(operand).isInteger(1))
    return kind;
  bool needsBoth = kind == Reduction::Product || kind == Reduction::Min;
  return needsBoth ? Reduction::Min : Reduction::Max;
}

Value nn::combine(GraphBuilder &b, Reduction kind, Value lhs, Value rhs) {
  if (b.hasFailed())
    return {};
  kind = adaptToBooleans(kind, lhs);
  if (kind == Reduction::Max)
    return b.make<MaxOp>(lhs, rhs);
  if (kind == Reduction::Min)
    return b.make<MinOp>(lhs, rhs);
  return kind == Reduction::Product ? b.make<MulOp>(lhs, rhs)
                                    : b.make<AddOp>(lhs, rhs);
}

/// Whether the division that left `rest` rounded up.
static Value wasRoundedUp(GraphBuilder &b, Value rest, Value divisor) {
  Value zero = b.like(rest, 0);
  Value isNegative = b.compare(divisor, Comparison::Less, zero);
  Value isAbove = b.compare(rest, Comparison::Greater, zero);
  return b.select(isNegative, isAbove, b.compare(rest, Comparison::Less, zero));
}

/// In float32 alone, a quotient just below a whole number may round up to it.
static Value floorDivideFloats(GraphBuilder &b, Value lhs, Value rhs) {
  Type narrow = b.getF32Type(), wide = b.getF64Type();
  Value dividend = b.convert(lhs, wide);
  Value exact = b.make<DivOp>(dividend, b.convert(rhs, wide));
  Value whole = b.make<FloorOp>(b.convert(exact, narrow));
  Value isAbove = b.compare(b.convert(whole, wide), Comparison::Greater, exact);
  return b.make<SubOp>(whole, b.convert(isAbove, narrow));
}

Value nn::floorDivide(GraphBuilder &b, Value lhs, Value rhs) {
  if (b.hasFailed())
    return {};
  if (elementTypeOf(lhs).isF32() && elementTypeOf(rhs).isF32())
    return floorDivideFloats(b, lhs, rhs);
  Value quotient = b.make<DivOp>(lhs, rhs);
  if (!quotient || !elementTypeOf(quotient).isInteger())
    return b.make<FloorOp>(quotient);
  Value rest = b.make<SubOp>(lhs, b.make<MulOp>(quotient, rhs));
  return b.make<SubOp>(
      quotient, b.convert(wasRoundedUp(b, rest, rhs), elementTypeOf(quotient)));
}

Value nn::floorRemainder(GraphBuilder &b, Value lhs, Value rhs) {
  Value rest = b.make<RemOp>(lhs, rhs), moved = b.make<AddOp>(rest, rhs);
  return b.select(wasRoundedUp(b, rest, rhs), moved, rest);
}

Value nn::signOf(GraphBuilder &b, Value input) {
  Value zero = b.like(input, 0);
  auto holds = [&](Comparison comparison) {
    Value result = b.compare(input, comparison, zero);
    return result ? b.convert(result, elementTypeOf(input)) : result;
  };
  Value isPositive = holds(Comparison::Greater);
  return b.make<SubOp>(isPositive, holds(Comparison::Less));
}

Value nn::findExtreme(GraphBuilder &b, Value input, Reduction kind,
                      int64_t axis) {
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

Value nn::sumCumulatively(GraphBuilder &b, Value input, int64_t axis,
                          bool isExclusive, bool isReversed) {
  if (b.hasFailed())
    return {};
  Dim size = dimsOf(input)[axis];
  auto orient = [&](Value x) {
    return isReversed ? sliceAxis(b, x, axis, size - 1, size, -1) : x;
  };
  Shape low(rankOf(input), 0), high = low;
  if (isExclusive && size != 0) {
    low[axis] = 1;
    high[axis] = -1;
  }
  Value terms = padOrCrop(b, orient(input), low, high, Value());
  return orient(b.make<CumSumOp>(terms, axis));
}

Value nn::reinterpret(GraphBuilder &b, Value input, Type element) {
  if (b.hasFailed())
    return {};
  int64_t from = 8 * getElementBytes(elementTypeOf(input));
  int64_t to = 8 * getElementBytes(element);
  if (from == to)
    return b.makeAs<BitcastOp>(element, input);
  Type source = b.getIntegerType(from, /*isSigned=*/false);
  Type target = b.getIntegerType(to, /*isSigned=*/false);
  Shape shifts;
  for (int64_t bit = 0; bit < std::max(from, to); bit += std::min(from, to))
    shifts.push_back(bit);
  Value amounts =
      b.integers(from > to ? source : target, std::ssize(shifts), shifts);
  Value bits = b.makeAs<BitcastOp>(source, input);
  int64_t rank = rankOf(input);
  if (from > to) {
    bits = b.make<ShiftRightOp>(insertAxis(b, bits, rank), amounts);
    return b.makeAs<BitcastOp>(element, b.convert(bits, target));
  }
  bits = b.make<ShiftLeftOp>(b.convert(bits, target), amounts);
  bits = b.make<ReduceOp>(bits, Reduction::Sum, Shape{rank - 1});
  return b.reshape(b.makeAs<BitcastOp>(element, bits),
                   dimsOf(input).dropBack());
}
