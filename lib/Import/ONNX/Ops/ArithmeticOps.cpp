// Arithmetic and rounding.

#include "Import/Common/ElementwiseOps.h"
#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Expression.h"
#include "nn/Builders/Numeric.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::onnx {

template <typename Op>
static Value combineInputs(Node &node) {
  Value result = node.input(0);
  for (Value next : node.getInputs().drop_front())
    result = node.make<Op>(result, next);
  return result;
}

template <typename Op>
static LogicalResult buildVariadic(Node &node) {
  return node.yield(combineInputs<Op>(node));
}

static LogicalResult buildMean(Node &node) {
  Value sum = combineInputs<AddOp>(node);
  return node.yield(
      node.make<DivOp>(sum, node.sizeLike(sum, node.getInputs().size())));
}

template <typename Op>
static LogicalResult buildRounding(Node &node) {
  return isFloat(node.input(0)) ? buildUnary<Op>(node)
                                : node.yield(node.input(0));
}

static Expr reciprocal(Node &, Expr x) { return x.with(1.0) / x; }

static Expr sign(Node &node, Expr x) {
  Expr result = x.with(signOf(node, x));
  return isFloat(x) ? x.is(Comparison::Equal, x).choose(result, x) : result;
}

static bool isNeverNegative(Value tensor) {
  std::optional<Dims> known = getKnownElements(tensor);
  return known && llvm::all_of(*known, [](Dim value) {
           return isAlwaysAtMost(0, value);
         });
}

static LogicalResult buildMod(Node &node) {
  Value lhs = node.input(0), rhs = node.input(1);
  // Only the plain remainder of sizes stays symbolic.
  if (node.getFlag("fmod") || (isNeverNegative(lhs) && isNeverNegative(rhs)))
    return buildBinary<RemOp>(node);
  Expr rest(node, floorRemainder(node, lhs, rhs));
  if (!isFloat(lhs))
    return node.yield(Value(rest));
  // A zero too has the divisor's sign.
  Expr zero = rest.with(-0.0).where(Expr(node, rhs) < 0, 0);
  return node.yield(Value(zero.where(rest.equals(0), rest)));
}

/// Null unless the exponent is a constant for which there is a cheaper way.
static Value raiseToConstant(Expr base, Value exponent) {
  std::optional<SmallVector<double>> known = readConstant(exponent);
  if (!known || known->size() != 1 || rankOf(exponent) > rankOf(base))
    return {};
  double power = known->front();
  if (power == 1)
    return base;
  if (power == 2 || power == 3 || power == 4) {
    Expr square = base * base;
    return power == 2 ? square : square * (power == 3 ? base : square);
  }
  if (!isFloat(base))
    return {};
  if (power == 0.5)
    return base.apply<SqrtOp>();
  return power == -1 ? (base.with(1.0) / base) : Value();
}

static Value raise(Node &node, Value base, Value exponent, Type element) {
  Value power = node.make<PowOp>(node.convert(base, element),
                                 node.convert(exponent, element));
  return node.convert(power, elementTypeOf(base));
}

static LogicalResult buildPow(Node &node) {
  Value base = node.input(0), exponent = node.input(1);
  if (Value power = raiseToConstant({node, base}, exponent))
    return node.yield(power);
  if (isFloat(base))
    return node.yield(raise(node, base, exponent,
                            elementTypeOf(exponent).isF64()
                                ? elementTypeOf(exponent)
                                : elementTypeOf(base)));
  Value exact = raise(node, base, exponent, node.getI64Type());
  if (!isFloat(exponent))
    return node.yield(exact);
  // A float power may fall just short of a whole result.
  Value isWhole =
      node.compare(node.make<FloorOp>(exponent), Comparison::Equal, exponent);
  return node.yield(node.select(
      isWhole, exact, raise(node, base, exponent, node.getF64Type())));
}

ArrayRef<OpEntry> getArithmeticOps() {
  static const OpEntry ops[] = {
      {"Abs", {1}, buildUnary<AbsOp>},
      {"Add", {2}, buildBinary<AddOp>},
      {"Ceil", {1}, buildRounding<CeilOp>},
      {"Div",
       {2},
       buildBinary<DivOp>,
       Floats::Wide,
       "An integer divided by 0 is 0"},
      {"Floor", {1}, buildRounding<FloorOp>},
      {"Max", {1, Arity::kAny}, buildVariadic<MaxOp>},
      {"Mean", {1, Arity::kAny}, buildMean},
      {"Min", {1, Arity::kAny}, buildVariadic<MinOp>},
      {"Mod", {2}, buildMod},
      {"Mul", {2}, buildBinary<MulOp>},
      {"Neg", {1}, buildUnary<NegOp>},
      {"Pow", {2}, buildPow},
      {"Reciprocal", {1}, buildExpression<reciprocal>},
      {"Round", {1}, buildRounding<RoundOp>},
      {"Sign", {1}, buildExpression<sign>},
      {"Sub", {2}, buildBinary<SubOp>},
      {"Sum", {1, Arity::kAny}, buildVariadic<AddOp>},
  };
  return ops;
}

} // namespace nn::onnx
