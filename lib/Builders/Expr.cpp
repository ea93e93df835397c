#include "nn/Builders/Expr.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn {

Value Expr::Term::like(const Expr &other) const {
  if (number)
    return other.b->like(other, *number);
  return size ? other.b->sizeLike(other, *size) : tensor;
}

Expr Expr::real(GraphBuilder &builder, Dim size) {
  return {builder, builder.sizes(builder.getF32Type(), {}, {size})};
}

template <typename Op>
static Expr combine(const Expr &lhs, Expr::Term rhs) {
  return lhs.with(lhs.getBuilder().make<Op>(lhs, rhs.like(lhs)));
}

Expr Expr::operator+(Term other) const { return combine<AddOp>(*this, other); }
Expr Expr::operator-(Term other) const { return combine<SubOp>(*this, other); }
Expr Expr::operator*(Term other) const { return combine<MulOp>(*this, other); }
Expr Expr::operator/(Term other) const { return combine<DivOp>(*this, other); }
Expr Expr::operator%(Term other) const { return combine<RemOp>(*this, other); }
Expr Expr::operator&(Term other) const { return combine<AndOp>(*this, other); }
Expr Expr::operator-() const { return apply<NegOp>(); }
Expr Expr::min(Term other) const { return combine<MinOp>(*this, other); }
Expr Expr::max(Term other) const { return combine<MaxOp>(*this, other); }

Expr Expr::pow(double exponent) const {
  if (exponent == 1)
    return *this;
  if (exponent == 2)
    return *this * *this;
  return exponent == 0.5 ? apply<SqrtOp>() : combine<PowOp>(*this, exponent);
}

Expr Expr::is(Comparison comparison, Term other) const {
  return with(b->compare(*this, comparison, other.like(*this)));
}

Expr Expr::where(Value condition, Term otherwise) const {
  return with(b->select(condition, *this, otherwise.like(*this)));
}

Expr Expr::reduce(Reduction kind, ArrayRef<int64_t> axes) const {
  return axes.empty() ? *this : with(b->make<ReduceOp>(*this, kind, axes));
}

Expr Expr::reduceAll(Reduction kind) const {
  if (b->hasFailed())
    return with(Value());
  return reduce(kind, axesBetween(0, rankOf(*this))).reshape({});
}

} // namespace nn
