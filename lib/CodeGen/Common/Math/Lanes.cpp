#include "Lanes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace nn {

MathBuilder::Values
MathBuilder::loop(int64_t count, ValueRange initial,
                  function_ref<Values(Value, const Values &)> body) {
  Values bounds{op<arith::ConstantIndexOp>(0),
                op<arith::ConstantIndexOp>(count),
                op<arith::ConstantIndexOp>(1)};
  return scf::ForOp::create(
             *this, bounds[0], bounds[1], bounds[2], initial,
             [&](OpBuilder &, Location, Value index, ValueRange carried) {
               scf::YieldOp::create(*this, body(index, carried));
             })
      .getResults();
}

bool Lanes::isFloat() const { return getElementTypeOrSelf(*this).isFloat(); }
bool Lanes::isDouble() const { return getElementTypeOrSelf(*this).isF64(); }

Type Lanes::getTypeOf(Type element) const {
  auto vector = llvm::dyn_cast<VectorType>(getType());
  return vector ? vector.clone(element) : element;
}

Lanes Lanes::with(Term other) const {
  if (other.value)
    return {*b, other.value};
  Type element = getElementTypeOrSelf(*this);
  double number = other.number;
  TypedAttr constant =
      isFloat() ? TypedAttr(b->getFloatAttr(element, number))
                : b->getIntegerAttr(element, static_cast<int64_t>(number));
  if (auto vector = llvm::dyn_cast<VectorType>(getType()))
    constant = DenseElementsAttr::get(vector, constant);
  return {*b, b->op<arith::ConstantOp>(constant)};
}

Lanes Lanes::toDouble() const {
  return isDouble() ? *this : to<arith::ExtFOp>(b->getF64Type());
}

Lanes Lanes::roundTo(const Lanes &other) const {
  return other.isDouble() ? *this : to<arith::TruncFOp>(b->getF32Type());
}

Lanes Lanes::reinterpret() const {
  unsigned bits = getElementTypeOrSelf(*this).getIntOrFloatBitWidth();
  if (isFloat())
    return to<arith::BitcastOp>(b->getIntegerType(bits));
  return to<arith::BitcastOp>(bits == 64   ? b->getF64Type()
                              : bits == 32 ? b->getF32Type()
                                           : b->getF16Type());
}

Lanes Lanes::operator+(Term other) const {
  return isFloat() ? apply<arith::AddFOp>(other) : apply<arith::AddIOp>(other);
}
Lanes Lanes::operator-(Term other) const {
  return isFloat() ? apply<arith::SubFOp>(other) : apply<arith::SubIOp>(other);
}
Lanes Lanes::operator*(Term other) const {
  return isFloat() ? apply<arith::MulFOp>(other) : apply<arith::MulIOp>(other);
}
Lanes Lanes::operator/(Term other) const { return apply<arith::DivFOp>(other); }
Lanes Lanes::operator-() const { return apply<arith::NegFOp>(); }
Lanes Lanes::operator&(Term other) const { return apply<arith::AndIOp>(other); }
Lanes Lanes::operator|(Term other) const { return apply<arith::OrIOp>(other); }
Lanes Lanes::operator<<(int bits) const { return apply<arith::ShLIOp>(bits); }
Lanes Lanes::operator>>(int bits) const { return apply<arith::ShRUIOp>(bits); }

static Lanes compareLanes(const Lanes &x, const Lanes &y,
                          arith::CmpFPredicate floats,
                          arith::CmpIPredicate integers) {
  MathBuilder &b = x.getBuilder();
  return {b, getElementTypeOrSelf(x).isFloat()
                 ? b.op<arith::CmpFOp>(floats, x, y)
                 : b.op<arith::CmpIOp>(integers, x, y)};
}

Lanes Lanes::operator<(Term other) const {
  return compareLanes(*this, with(other), arith::CmpFPredicate::OLT,
                      arith::CmpIPredicate::slt);
}
Lanes Lanes::operator>(Term other) const {
  return compareLanes(*this, with(other), arith::CmpFPredicate::OGT,
                      arith::CmpIPredicate::sgt);
}
Lanes Lanes::operator<=(Term other) const {
  return compareLanes(*this, with(other), arith::CmpFPredicate::OLE,
                      arith::CmpIPredicate::sle);
}
Lanes Lanes::operator>=(Term other) const {
  return compareLanes(*this, with(other), arith::CmpFPredicate::OGE,
                      arith::CmpIPredicate::sge);
}
Lanes Lanes::equals(Term other) const {
  return compareLanes(*this, with(other), arith::CmpFPredicate::OEQ,
                      arith::CmpIPredicate::eq);
}
Lanes Lanes::isNaN() const {
  return {*b, b->op<arith::CmpFOp>(arith::CmpFPredicate::UNO, *this, *this)};
}

Lanes Lanes::abs() const { return apply<math::AbsFOp>(); }
Lanes Lanes::round() const { return apply<math::RoundEvenOp>(); }
Lanes Lanes::withSignOf(const Lanes &other) const {
  return apply<math::CopySignOp>(other);
}

Lanes Lanes::clamp(double low, double high) const {
  Lanes capped = unless(*this > high, high);
  return capped.unless(capped < low, low);
}

Lanes Lanes::multiplyAdd(Term factor, Term addend) const {
  return apply<math::FmaOp>(factor, addend);
}

Lanes Lanes::evaluate(ArrayRef<double> coefficients) const {
  Lanes sum = with(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum.multiplyAdd(*this, coefficient);
  return sum;
}

Lanes Lanes::where(const Lanes &condition, Term otherwise) const {
  return {*b, b->op<arith::SelectOp>(condition, *this, with(otherwise))};
}

Value Lanes::any() const {
  if (!llvm::isa<VectorType>(getType()))
    return *this;
  return b->op<vector::ReductionOp>(vector::CombiningKind::OR, *this);
}

DoubleDouble splitDigits(const Lanes &x) {
  Lanes high = (x.reinterpret() & -0x1p27).reinterpret();
  return {high, x - high};
}

// Knuth's two-sum.
DoubleDouble addExactly(const Lanes &x, const Lanes &y) {
  Lanes sum = x + y, fromY = sum - x;
  return {sum, (x - (sum - fromY)) + (y - fromY)};
}

// Dekker's product, since not every CPU can fuse a multiply-add.
DoubleDouble multiplyExactly(const Lanes &x, const Lanes &y) {
  auto [a, b] = splitDigits(x);
  auto [c, d] = splitDigits(y);
  Lanes product = x * y;
  return {product, a * c - product + a * d + b * c + b * d};
}

} // namespace nn
