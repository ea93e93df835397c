// Scalar code that is defined for every input: nothing here traps or is poison.

#include "Lowering.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace nn;

arith::AtomicRMWKind Arithmetic::getCombiner(Reduction kind) const {
  using enum arith::AtomicRMWKind;
  if (kind == Reduction::Sum || kind == Reduction::Mean)
    return isFloat() ? addf : addi;
  if (kind == Reduction::Product)
    return isFloat() ? mulf : muli;
  bool isMax = kind == Reduction::Max;
  if (isFloat())
    return isMax ? maximumf : minimumf;
  if (isSigned())
    return isMax ? maxs : mins;
  return isMax ? maxu : minu;
}

Value Arithmetic::combine(Reduction kind, Value x, Value y) {
  return arith::getReductionOp(getCombiner(kind), b, b.getLoc(), x, y);
}

Value Arithmetic::subtract(Value x, Value y) {
  return isFloat() ? b.op<arith::SubFOp>(x, y) : b.op<arith::SubIOp>(x, y);
}

/// 1 for 0 and -1, on which the instruction can trap.
Value Arithmetic::getSafeDivisor(Value y) {
  Value one = b.like(y, 1);
  Value moved = isSigned() ? b.op<arith::AddIOp>(y, one) : y;
  return b.select(b.op<arith::CmpIOp>(arith::CmpIPredicate::ule, moved, one),
                  one, y);
}

Value Arithmetic::divide(Value x, Value y) {
  if (isFloat())
    return b.op<arith::DivFOp>(x, y);
  Value divisor = getSafeDivisor(y);
  Value quotient = isSigned() ? b.op<arith::DivSIOp>(x, divisor)
                              : b.op<arith::DivUIOp>(x, divisor);
  return b.select(compare(divisor, Comparison::Equal, y), quotient,
                  b.op<arith::MulIOp>(x, y));
}

Value Arithmetic::remainder(Value x, Value y) {
  if (isFloat())
    return b.op<arith::RemFOp>(x, y);
  return subtract(x, b.op<arith::MulIOp>(divide(x, y), y));
}

Value Arithmetic::compare(Value x, Comparison comparison, Value y) {
  using enum arith::CmpFPredicate;
  using enum arith::CmpIPredicate;
  // In the order of the enum.
  constexpr std::array floats{OEQ, UNE, OLT, OLE, OGT, OGE};
  constexpr std::array withSign{eq, ne, slt, sle, sgt, sge};
  constexpr std::array withoutSign{eq, ne, ult, ule, ugt, uge};
  auto which = static_cast<size_t>(comparison);
  if (isFloat())
    return b.op<arith::CmpFOp>(floats[which], x, y);
  return b.op<arith::CmpIOp>((isSigned() ? withSign : withoutSign)[which], x,
                             y);
}

/// The integer of `type` that is nearest to `value`.
static Value makeSaturated(LinalgBuilder &b, Type type, float value) {
  APSInt bits(type.getIntOrFloatBitWidth(), type.isUnsignedInteger());
  bool isExact = false;
  APFloat(value).convertToInteger(bits, APFloat::rmTowardZero, &isExact);
  return b.op<arith::ConstantOp>(b.getIntegerAttr(getStorageType(type), bits));
}

Value Arithmetic::clamp(Value x, float min, float max) {
  if (isFloat())
    return b.clamp(x, min, max);
  if (min > -INFINITY)
    x = combine(Reduction::Max, x, makeSaturated(b, element, std::ceil(min)));
  if (max < INFINITY)
    x = combine(Reduction::Min, x, makeSaturated(b, element, std::floor(max)));
  return x;
}

Value Arithmetic::saturate(Value x, Type target) {
  Type stored = getStorageType(target);
  bool hasSign = !target.isUnsignedInteger();
  double end = std::ldexp(1.0, stored.getIntOrFloatBitWidth() - hasSign);
  Value low = b.like(x, hasSign ? -end : 0), zero = b.like(x, 0);
  // A float holds both ends of a narrow type, so it is clamped as it is.
  if (stored.getIntOrFloatBitWidth() <= 16) {
    if (hasSign)
      x = b.select(compare(x, Comparison::Equal, x), x, zero);
    // Without a sign, this takes NaN to 0.
    x = b.select(compare(x, Comparison::Greater, low), x, low);
    x = b.clamp(x, -INFINITY, static_cast<float>(end - 1));
    return b.op<arith::TruncIOp>(stored,
                                 b.op<arith::FPToSIOp>(b.getI32Type(), x));
  }
  Value fits = compare(x, Comparison::Less, b.like(x, end));
  Value safe = b.select(fits, x, zero);
  safe = b.select(compare(safe, Comparison::Less, low), low, safe);
  Value whole = hasSign ? b.op<arith::FPToSIOp>(stored, safe)
                        : b.op<arith::FPToUIOp>(stored, safe);
  return b.select(compare(x, Comparison::GreaterEqual, b.like(x, end)),
                  makeSaturated(b, target, INFINITY), whole);
}

Value Arithmetic::convert(Value x, Type target) {
  Type stored = getStorageType(target), single = b.getF32Type();
  if (stored == x.getType())
    return x;
  if (element.isF16())
    return Arithmetic(b, single).convert(b.op<arith::ExtFOp>(single, x),
                                         target);
  if (target.isF16())
    return b.op<arith::TruncFOp>(target, convert(x, single));
  if (target.isInteger(1))
    return compare(x, Comparison::NotEqual, b.like(x, 0));
  if (isFloat() && target.isInteger())
    return saturate(x, target);
  return convertScalarToDtype(b, b.getLoc(), x, stored,
                              /*isUnsignedCast=*/!isSigned());
}
