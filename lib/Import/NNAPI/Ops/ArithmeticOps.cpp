// Element-wise operations, normalisations and reductions.

#include "Import/Common/ElementwiseOps.h"
#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Normalization.h"
#include "nn/Builders/Numeric.h"
#include "nn/Builders/Reductions.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;

namespace nn::nnapi {

template <typename Op>
static LogicalResult buildArithmetic(Node &node) {
  Expr lhs = node.input(0), rhs = node.input(1);
  Activation activation = node.getActivation(2);
  if (node.describeInput(0).type != ANEURALNETWORKS_TENSOR_INT32)
    return node.yield(node.make<Op>(lhs, rhs, activation));
  node.require(activation == Activation::None,
               "int32 arithmetic cannot have an activation");
  if (!std::is_same_v<Op, DivOp>)
    return node.yield(lhs.apply<Op>(rhs));
  Expr quotient(node, floorDivide(node, lhs, rhs));
  return node.yield(quotient.where(rhs.is(Comparison::NotEqual, 0), 0));
}

static LogicalResult buildNot(Node &node) {
  return node.yield(node.input(0).equals(0));
}

static LogicalResult buildElu(Node &node) {
  constexpr double largestExponent = 80;
  Expr x = node.input(0), grown = x.min(largestExponent).apply<ExpOp>() - 1;
  Expr below = (grown * node.input(1)).min(0);
  return node.yield(x.max(0) + below);
}

/// The output's type does the work.
static LogicalResult buildConversion(Node &node) {
  return node.yield(node.input(0));
}

static LogicalResult buildCast(Node &node) {
  int32_t from = node.describeInput(0).type, to = node.describeOutput(0).type;
  Expr x = node.rawInput(0);
  if (to != ANEURALNETWORKS_TENSOR_QUANT8_ASYMM)
    return node.yield(x);
  // Floats saturate by themselves.
  if (from == ANEURALNETWORKS_TENSOR_INT32)
    x = x.max(0).min(UINT8_MAX);
  return node.yield(x.as(node.getIntegerType(8, /*isSigned=*/false)));
}

static LogicalResult buildSelect(Node &node) {
  node.expectShape(1, "the first choice", node.getShape(0));
  node.expectShape(2, "the second choice", node.getShape(0));
  Expr first = node.input(1), second = node.input(2);
  return node.yield(node.input(0).choose(first, second));
}

template <typename Op>
static LogicalResult buildSoftmax(Node &node) {
  int64_t axis = node.getAxis(2, node.getShape(0).size());
  Expr x = node.input(0), beta = node.input(1);
  node.check(beta > 0, "beta must be above 0");
  if (node.hasFailed())
    return failure();
  ElementsAttr known = getConstantElements(beta);
  if (!known || ConstantBytes(known).at<float>(0) != 1)
    x = (x - x.reduce(Reduction::Max, axis)) * beta;
  return node.yield(node.make<Op>(x, axis));
}

static LogicalResult buildL2Normalization(Node &node) {
  Expr x = node.input(0);
  return node.yield(x /
                    getNorm(node, x, node.getAxis(1, node.getShape(0).size())));
}

static LogicalResult buildResponseNormalization(Node &node) {
  int64_t axis = node.getAxis(5, node.getShape(0).size());
  int64_t radius = node.getInt(1, "the radius", 0);
  Value x = node.input(0), bias = node.input(2), alpha = node.input(3);
  return node.yield(
      normalizeResponse(node, x, axis, radius, bias, alpha, node.input(4)));
}

static LogicalResult buildInstanceNormalization(Node &node) {
  Shape pixels = node.getFlag(4) ? Shape{2, 3} : Shape{1, 2};
  Expr x = node.input(0), gamma = node.input(1), beta = node.input(2);
  Expr centred = x - x.reduce(Reduction::Mean, pixels);
  Expr variance = centred.pow(2).reduce(Reduction::Mean, pixels);
  Expr deviation = (variance + node.input(3)).pow(0.5);
  return node.yield(centred * gamma / deviation + beta);
}

template <Reduction kind>
static LogicalResult buildReduction(Node &node) {
  Dims shape = node.getShape(0);
  Shape axes = node.getAxes(1, shape.size());
  Expr x = node.input(0), result = x.reduce(kind, axes);
  // A zero wins even over a product that has overflowed.
  if (kind == Reduction::Product)
    result = result.where(
        x.is(Comparison::NotEqual, 0).reduce(Reduction::Min, axes), 0);
  if (node.isFlag(2) ? node.getFlag(2) : node.getInt(2, "keep_dims") > 0)
    return node.yield(result);
  return node.yield(result.reshape(dropAxes(shape, axes)));
}

template <Reduction kind>
static LogicalResult buildArgExtreme(Node &node) {
  int64_t axis = node.getAxis(1, node.getShape(0).size());
  return node.yield(
      removeAxis(node, findExtreme(node, node.input(0), kind, axis), axis));
}

// Of equal elements the last comes first, so the search runs backwards.
static LogicalResult buildTopK(Node &node) {
  Dim size = node.getShape(0).back(), count = node.getDims(1, "k", {}).front();
  int64_t last = std::ssize(node.getShape(0)) - 1;
  node.checkRange(count, 1, size, "k");
  Expr x = node.input(0);
  Expr fromEnd(node, node.makeAs<TopKOp>(node.getI32Type(),
                                         reverseAxis(node, x, last), count));
  Expr indices = fromEnd.with(size - 1) - fromEnd;
  return node.yield({node.make<GatherOp>(x, indices, last), indices});
}

ArrayRef<OpEntry> getArithmeticOps() {
  using enum Comparison;
  static const OpEntry ops[] = {
      {ANEURALNETWORKS_ABS, buildUnary<AbsOp>},
      {ANEURALNETWORKS_ADD, buildArithmetic<AddOp>},
      {ANEURALNETWORKS_ARGMAX, buildArgExtreme<Reduction::Max>},
      {ANEURALNETWORKS_ARGMIN, buildArgExtreme<Reduction::Min>},
      {ANEURALNETWORKS_CAST, buildCast},
      {ANEURALNETWORKS_DEQUANTIZE, buildConversion},
      {ANEURALNETWORKS_DIV, buildArithmetic<DivOp>},
      {ANEURALNETWORKS_ELU, buildElu},
      {ANEURALNETWORKS_EQUAL, buildComparison<Equal>},
      {ANEURALNETWORKS_EXP, buildUnary<ExpOp>},
      {ANEURALNETWORKS_FLOOR, buildUnary<FloorOp>},
      {ANEURALNETWORKS_GREATER, buildComparison<Greater>},
      {ANEURALNETWORKS_GREATER_EQUAL, buildComparison<GreaterEqual>},
      {ANEURALNETWORKS_HARD_SWISH, buildUnary<HardSwishOp>},
      {ANEURALNETWORKS_INSTANCE_NORMALIZATION, buildInstanceNormalization},
      {ANEURALNETWORKS_L2_NORMALIZATION, buildL2Normalization},
      {ANEURALNETWORKS_LESS, buildComparison<Less>},
      {ANEURALNETWORKS_LESS_EQUAL, buildComparison<LessEqual>},
      {ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION,
       buildResponseNormalization},
      {ANEURALNETWORKS_LOG, buildUnary<LogOp>},
      {ANEURALNETWORKS_LOGICAL_AND, buildBinary<AndOp>},
      {ANEURALNETWORKS_LOGICAL_NOT, buildNot},
      {ANEURALNETWORKS_LOGICAL_OR, buildBinary<OrOp>},
      {ANEURALNETWORKS_LOGISTIC, buildUnary<SigmoidOp>},
      {ANEURALNETWORKS_LOG_SOFTMAX, buildSoftmax<LogSoftmaxOp>},
      {ANEURALNETWORKS_MAXIMUM, buildBinary<MaxOp>},
      {ANEURALNETWORKS_MEAN, buildReduction<Reduction::Mean>},
      {ANEURALNETWORKS_MINIMUM, buildBinary<MinOp>},
      {ANEURALNETWORKS_MUL, buildArithmetic<MulOp>},
      {ANEURALNETWORKS_NEG, buildUnary<NegOp>},
      {ANEURALNETWORKS_NOT_EQUAL, buildComparison<NotEqual>},
      {ANEURALNETWORKS_POW, buildBinary<PowOp>},
      {ANEURALNETWORKS_PRELU, buildBinary<PReluOp>},
      {ANEURALNETWORKS_QUANTIZE, buildConversion},
      {ANEURALNETWORKS_REDUCE_ALL, buildReduction<Reduction::Min>},
      {ANEURALNETWORKS_REDUCE_ANY, buildReduction<Reduction::Max>},
      {ANEURALNETWORKS_REDUCE_MAX, buildReduction<Reduction::Max>},
      {ANEURALNETWORKS_REDUCE_MIN, buildReduction<Reduction::Min>},
      {ANEURALNETWORKS_REDUCE_PROD, buildReduction<Reduction::Product>},
      {ANEURALNETWORKS_REDUCE_SUM, buildReduction<Reduction::Sum>},
      {ANEURALNETWORKS_RELU, buildActivation<Activation::Relu>},
      {ANEURALNETWORKS_RELU1, buildActivation<Activation::Relu1>},
      {ANEURALNETWORKS_RELU6, buildActivation<Activation::Relu6>},
      {ANEURALNETWORKS_RSQRT, buildUnary<RsqrtOp>},
      {ANEURALNETWORKS_SELECT, buildSelect},
      {ANEURALNETWORKS_SIN, buildUnary<SinOp>},
      {ANEURALNETWORKS_SOFTMAX, buildSoftmax<SoftmaxOp>},
      {ANEURALNETWORKS_SQRT, buildUnary<SqrtOp>},
      {ANEURALNETWORKS_SUB, buildArithmetic<SubOp>},
      {ANEURALNETWORKS_TANH, buildUnary<TanhOp>},
      {ANEURALNETWORKS_TOPK_V2, buildTopK},
  };
  return ops;
}

} // namespace nn::nnapi
