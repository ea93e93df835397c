// Roots, logarithms, and circular and hyperbolic functions.

#include "Import/Common/ElementwiseOps.h"
#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Expression.h"
#include "nn/Builders/Numeric.h"

#include <numbers>

using namespace mlir;

namespace nn::onnx {

/// Beyond this, 1 is nothing beside the square.
constexpr double kLarge = 1e9;

static Expr tangent(Node &, Expr x) {
  return x.apply<SinOp>() / x.apply<CosOp>();
}

static Expr arcTangent(Node &, Expr x) { return x.apply<Atan2Op>(1.0); }

/// sqrt(1 - x^2), without its loss of digits near 1.
static Expr otherLeg(Expr x) {
  return ((x.with(1.0) - x) * (x + 1.0)).apply<SqrtOp>();
}

static Expr arcSine(Node &, Expr x) { return x.apply<Atan2Op>(otherLeg(x)); }

static Expr arcCosine(Node &, Expr x) { return otherLeg(x).apply<Atan2Op>(x); }

/// exp(|x|) itself would overflow before the result does.
static Expr hyperbolicCosine(Node &, Expr x) {
  Expr root = (x.apply<AbsOp>() * 0.5).apply<ExpOp>();
  Expr half = root * 0.5 * root;
  return half + x.with(0.25) / half;
}

static Expr hyperbolicSine(Node &node, Expr x) {
  return x.apply<TanhOp>() * hyperbolicCosine(node, x);
}

static Expr withAsymptote(Expr x, Expr small) {
  return x.is(Comparison::Greater, kLarge)
      .choose(x.apply<LogOp>() + std::numbers::ln2, small);
}

static Expr inverseHyperbolicSine(Node &, Expr x) {
  Expr size = x.apply<AbsOp>(), square = x * x;
  Expr excess = square / ((square + 1.0).apply<SqrtOp>() + 1.0);
  Expr area = withAsymptote(size, logOfOnePlus(size + excess));
  return x.is(Comparison::Less, 0.0).choose(-area, area);
}

static Expr inverseHyperbolicCosine(Node &, Expr x) {
  Expr excess = x - 1.0;
  Expr root = excess.apply<SqrtOp>() * (x + 1.0).apply<SqrtOp>();
  return withAsymptote(x, logOfOnePlus(excess + root));
}

static Expr inverseHyperbolicTangent(Node &, Expr x) {
  return (logOfOnePlus(x) - logOfOnePlus(-x)) * 0.5;
}

static Expr logPlusOne(Node &, Expr x) { return logOfOnePlus(x); }

/// Near 0, the difference would lose the digits that tanh keeps.
static Expr expMinusOne(Node &, Expr x) {
  Expr half = (x * 0.5).apply<TanhOp>();
  Expr small = x.where(x.apply<AbsOp>() < 1e-20, half * 2 / (x.with(1) - half));
  return small.where(x.apply<AbsOp>() < 1, x.apply<ExpOp>() - 1);
}

ArrayRef<OpEntry> getMathOps() {
  static const OpEntry ops[] = {
      {"Acos", {1}, buildExpression<arcCosine>},
      {"Acosh", {1}, buildExpression<inverseHyperbolicCosine>},
      {"Asin", {1}, buildExpression<arcSine>},
      {"Asinh", {1}, buildExpression<inverseHyperbolicSine>},
      {"Atan", {1}, buildExpression<arcTangent>},
      {"Atanh", {1}, buildExpression<inverseHyperbolicTangent>},
      {"Cos", {1}, buildUnary<CosOp>},
      {"Cosh", {1}, buildExpression<hyperbolicCosine>},
      {"Erf", {1}, buildUnary<ErfOp>},
      {"Exp", {1}, buildUnary<ExpOp>},
      {"Expm1", {1}, buildExpression<expMinusOne>},
      {"Log", {1}, buildUnary<LogOp>},
      {"Log1p", {1}, buildExpression<logPlusOne>},
      {"Sin", {1}, buildUnary<SinOp>},
      {"Sinh", {1}, buildExpression<hyperbolicSine>},
      {"Sqrt", {1}, buildUnary<SqrtOp>},
      {"Tan", {1}, buildExpression<tangent>},
  };
  return ops;
}

} // namespace nn::onnx
