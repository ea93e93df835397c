// Arithmetic, activations and math functions.

#include "Import/Common/ElementwiseOps.h"
#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Complex.h"
#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn::tflite {

template <typename Op, typename Table>
static LogicalResult buildArithmetic(Node &node) {
  return node.yieldFused(
      NN_OPTION(node.options<Table>(), fused_activation_function),
      [&](Activation activation) {
        return node.make<Op>(node.input(0), node.input(1), activation);
      });
}

static LogicalResult buildMul(Node &node) {
  if (!isComplex(node.input(0)) || !isComplex(node.input(1)))
    return buildArithmetic<MulOp, MulOptions>(node);
  ComplexParts lhs = splitComplex(node, node.input(0));
  ComplexParts rhs = splitComplex(node, node.input(1));
  return node.yield(joinComplex(node, multiplyComplex(node, lhs, rhs)));
}

template <typename Op, typename Table>
static LogicalResult buildAdditive(Node &node) {
  if (!isComplex(node.input(0)) || !isComplex(node.input(1)))
    return buildArithmetic<Op, Table>(node);
  ComplexParts lhs = splitComplex(node, node.input(0));
  ComplexParts rhs = splitComplex(node, node.input(1));
  return node.yield(
      joinComplex(node, {node.make<Op>(lhs.real, rhs.real),
                         node.make<Op>(lhs.imaginary, rhs.imaginary)}));
}

template <Value (*decompose)(GraphBuilder &, Value, Value)>
static LogicalResult buildDecomposed(Node &node) {
  return node.yield(decompose(node, node.input(0), node.input(1)));
}

template <Reduction kind>
static LogicalResult buildCombination(Node &node) {
  return node.yield(combine(node, kind, node.input(0), node.input(1)));
}

static LogicalResult buildSign(Node &node) {
  return node.yield(signOf(node, node.input(0)));
}

/// LiteRT brings the amount into the range of the width.
static LogicalResult buildRightShift(Node &node) {
  Value amount = node.input(1);
  float most = 8 * getElementBytes(elementTypeOf(amount)) - 1;
  return node.yield(
      node.make<ShiftRightOp>(node.input(0), node.clamp(amount, 0, most)));
}

static LogicalResult buildAddN(Node &node) {
  Value sum = node.input(0);
  for (Value term : node.getInputs().drop_front())
    sum = node.make<AddOp>(sum, term);
  return node.yield(sum);
}

static LogicalResult buildSquare(Node &node) {
  return node.yield(node.make<MulOp>(node.input(0), node.input(0)));
}

static LogicalResult buildSquaredDifference(Node &node) {
  Value difference = node.make<SubOp>(node.input(0), node.input(1));
  return node.yield(node.make<MulOp>(difference, difference));
}

static LogicalResult buildRelu0To1(Node &node) {
  return node.yield(node.clamp(node.input(0), 0, 1));
}

static LogicalResult buildLeakyRelu(Node &node) {
  Value slope = node.scalar(NN_OPTION(node.options<LeakyReluOptions>(), alpha));
  return node.yield(node.make<PReluOp>(node.input(0), slope));
}

static LogicalResult buildGelu(Node &node) {
  return node.yield(node.make<GeluOp>(
      node.input(0), NN_OPTION(node.options<GeluOptions>(), approximate)));
}

ArrayRef<OpEntry> getElementwiseOps() {
  static const OpEntry ops[] = {
      {"ABS", {1}, buildUnary<AbsOp>},
      {"ADD", {2}, buildAdditive<AddOp, AddOptions>, "Complex too"},
      {"ADD_N", {1, Arity::kAny}, buildAddN},
      {"ATAN2", {2}, buildBinary<Atan2Op>},
      {"BITWISE_XOR", {2}, buildBinary<XorOp>},
      {"CEIL", {1}, buildUnary<CeilOp>},
      {"COS", {1}, buildUnary<CosOp>},
      {"DIV", {2}, buildArithmetic<DivOp, DivOptions>},
      {"ELU", {1}, buildUnary<EluOp>},
      {"EXP", {1}, buildUnary<ExpOp>},
      {"FLOOR", {1}, buildUnary<FloorOp>},
      {"FLOOR_DIV", {2}, buildDecomposed<floorDivide>},
      {"FLOOR_MOD", {2}, buildDecomposed<floorRemainder>},
      {"GELU", {1}, buildGelu},
      {"HARD_SWISH", {1}, buildUnary<HardSwishOp>},
      {"LEAKY_RELU", {1}, buildLeakyRelu},
      {"LOG", {1}, buildUnary<LogOp>},
      {"LOGICAL_AND", {2}, buildBinary<AndOp>},
      {"LOGICAL_OR", {2}, buildBinary<OrOp>},
      {"LOGISTIC", {1}, buildUnary<SigmoidOp>},
      {"MAXIMUM", {2}, buildBinary<MaxOp>},
      {"MINIMUM", {2}, buildBinary<MinOp>},
      {"MUL", {2}, buildMul, "Complex too"},
      {"NEG", {1}, buildUnary<NegOp>},
      {"POW", {2}, buildBinary<PowOp>},
      {"PRELU", {2}, buildBinary<PReluOp>},
      {"RELU", {1}, buildActivation<Activation::Relu>},
      {"RELU6", {1}, buildActivation<Activation::Relu6>},
      {"RELU_0_TO_1", {1}, buildRelu0To1},
      {"RELU_N1_TO_1", {1}, buildActivation<Activation::Relu1>},
      {"RIGHT_SHIFT", {2}, buildRightShift},
      {"ROUND", {1}, buildUnary<RoundOp>},
      {"RSQRT", {1}, buildUnary<RsqrtOp>},
      {"SIGN", {1}, buildSign},
      {"SIN", {1}, buildUnary<SinOp>},
      {"SQRT", {1}, buildUnary<SqrtOp>},
      {"SQUARE", {1}, buildSquare},
      {"SQUARED_DIFFERENCE", {2}, buildSquaredDifference},
      {"STABLEHLO_ADD", {2}, buildCombination<Reduction::Sum>},
      {"STABLEHLO_AND", {2}, buildBinary<AndOp>},
      {"STABLEHLO_MAXIMUM", {2}, buildBinary<MaxOp>},
      {"STABLEHLO_MINIMUM", {2}, buildBinary<MinOp>},
      {"STABLEHLO_MULTIPLY", {2}, buildCombination<Reduction::Product>},
      {"STABLEHLO_SHIFT_LEFT", {2}, buildBinary<ShiftLeftOp>},
      {"SUB", {2}, buildAdditive<SubOp, SubOptions>, "Complex too"},
      {"TANH", {1}, buildUnary<TanhOp>},
  };
  return ops;
}

} // namespace nn::tflite
