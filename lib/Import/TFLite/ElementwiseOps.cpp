// Arithmetic, activations and math functions.

#include "OpTable.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace nn::tflite {

template <typename Op>
static LogicalResult buildUnary(Node &node) {
  return node.yield(node.make<Op>(node.input(0)));
}

template <typename Op>
static LogicalResult buildBinary(Node &node) {
  return node.yield(node.make<Op>(node.input(0), node.input(1)));
}

template <typename Op, typename Options>
static LogicalResult buildArithmetic(Node &node) {
  return node.yieldFused(node.options<Options>().fused_activation_function(),
                         [&](Activation activation) {
                           return node.make<Op>(node.input(0), node.input(1),
                                                activation);
                         });
}

/// Converters compute shapes in the graph, such as twice an image's size for a
/// resize. With static shapes, those are constants.
template <typename Op, typename Options,
          std::optional<int64_t> (*evaluate)(int64_t, int64_t)>
static LogicalResult buildOrEvaluate(Node &node) {
  Value lhs = node.input(0), rhs = node.input(1);
  std::optional<Shape> left = readIntegers(lhs), right = readIntegers(rhs);
  if (!left || !right)
    return buildArithmetic<Op, Options>(node);
  std::optional<Shape> shape = broadcastShapes(shapeOf(lhs), shapeOf(rhs));
  if (!shape || shape->size() > 1 ||
      node.options<Options>().fused_activation_function() !=
          ActivationFunctionType::NONE)
    return node.error() << "on integers, only scalars and vectors of one "
                           "length are supported, with no activation";

  RankedTensorType type = typeOf(lhs).clone(*shape);
  Shape values;
  for (int64_t index = 0; index < type.getNumElements(); ++index) {
    int64_t a = (*left)[index % left->size()];
    int64_t b = (*right)[index % right->size()];
    std::optional<int64_t> value = evaluate(a, b);
    if (!value || !llvm::isIntN(type.getElementTypeBitWidth(), *value))
      return node.error() << "the result for " << a << " and " << b
                          << " overflows " << type.getElementType();
    values.push_back(*value);
  }
  return node.yield(makeIntegers(node, type, values));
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

template <Activation activation>
static LogicalResult buildRelu(Node &node) {
  return node.yield(node.activate(node.input(0), activation));
}

static LogicalResult buildRelu0To1(Node &node) {
  return node.yield(node.clamp(node.input(0), 0, 1));
}

static LogicalResult buildLeakyRelu(Node &node) {
  Value slope = node.scalar(node.options<LeakyReluOptions>().alpha());
  return node.yield(node.make<PReluOp>(node.input(0), slope));
}

static LogicalResult buildGelu(Node &node) {
  return node.yield(node.make<GeluOp>(
      node.input(0), node.options<GeluOptions>().approximate()));
}

ArrayRef<OpEntry> getElementwiseOps() {
  constexpr StringLiteral onShapes = "Also on shapes";
  static const OpEntry ops[] = {
      {"ABS", {1}, buildUnary<AbsOp>},
      {"ADD",
       {2},
       buildOrEvaluate<AddOp, AddOptions, llvm::checkedAdd>,
       onShapes},
      {"ADD_N", {1, Arity::kAny}, buildAddN},
      {"CEIL", {1}, buildUnary<CeilOp>},
      {"COS", {1}, buildUnary<CosOp>},
      {"DIV", {2}, buildArithmetic<DivOp, DivOptions>},
      {"ELU", {1}, buildUnary<EluOp>},
      {"EXP", {1}, buildUnary<ExpOp>},
      {"FLOOR", {1}, buildUnary<FloorOp>},
      {"GELU", {1}, buildGelu},
      {"HARD_SWISH", {1}, buildUnary<HardSwishOp>},
      {"LEAKY_RELU", {1}, buildLeakyRelu},
      {"LOG", {1}, buildUnary<LogOp>},
      {"LOGISTIC", {1}, buildUnary<SigmoidOp>},
      {"MAXIMUM", {2}, buildBinary<MaxOp>},
      {"MINIMUM", {2}, buildBinary<MinOp>},
      {"MUL",
       {2},
       buildOrEvaluate<MulOp, MulOptions, llvm::checkedMul>,
       onShapes},
      {"NEG", {1}, buildUnary<NegOp>},
      {"POW", {2}, buildBinary<PowOp>},
      {"PRELU", {2}, buildBinary<PReluOp>},
      {"RELU", {1}, buildRelu<Activation::Relu>},
      {"RELU6", {1}, buildRelu<Activation::Relu6>},
      {"RELU_0_TO_1", {1}, buildRelu0To1},
      {"RELU_N1_TO_1", {1}, buildRelu<Activation::Relu1>},
      {"ROUND", {1}, buildUnary<RoundOp>},
      {"RSQRT", {1}, buildUnary<RsqrtOp>},
      {"SIN", {1}, buildUnary<SinOp>},
      {"SQRT", {1}, buildUnary<SqrtOp>},
      {"SQUARE", {1}, buildSquare},
      {"SQUARED_DIFFERENCE", {2}, buildSquaredDifference},
      {"SUB",
       {2},
       buildOrEvaluate<SubOp, SubOptions, llvm::checkedSub>,
       onShapes},
      {"TANH", {1}, buildUnary<TanhOp>},
  };
  return ops;
}

} // namespace nn::tflite
