#include "nn/Builders/Numeric.h"

#include "nn/Builders/Complex.h"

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

Expr nn::logOfOnePlus(Expr x) {
  Expr sum = x + 1.0;
  // The quotient undoes the rounding of the sum.
  Expr kept = sum - 1.0;
  Expr correction = kept.is(Comparison::Equal, x).choose(x.with(1.0), x / kept);
  return sum.is(Comparison::Equal, 1.0)
      .choose(x, sum.apply<LogOp>() * correction);
}

Expr nn::softplusOf(Expr x) {
  return x.with(x.getBuilder().activate(x, Activation::Relu)) +
         logOfOnePlus((-x.apply<AbsOp>()).apply<ExpOp>());
}

// The distance between two int64 may need all 64 bits.
Expr nn::countRangeSteps(Expr start, Expr limit, Expr delta) {
  GraphBuilder &b = start.getBuilder();
  Type word = b.getIntegerType(64, /*isSigned=*/false);
  for (Expr *operand : {&start, &limit, &delta})
    *operand = operand->as(b.getI64Type());
  Expr rises = delta > 0;
  Expr low = start.where(rises, limit), high = limit.where(rises, start);
  Expr count =
      (high.as(word) - low.as(word) - 1) / delta.apply<AbsOp>().as(word) + 1;
  return count.where(low < high, 0);
}

Value nn::roundToBFloat16(GraphBuilder &b, Value input) {
  Expr real = Expr(b, input).toReal();
  Expr bits = real.with(b.makeAs<BitcastOp>(b.getI32Type(), real));
  Expr parity = bits.apply<ShiftRightOp>(16.0).apply<AndOp>(1.0);
  Expr rounded = (bits + parity + 0x7FFF).apply<AndOp>(-0x10000);
  return real.is(Comparison::Equal, real)
      .choose(b.makeAs<BitcastOp>(b.getF32Type(), rounded), real);
}
