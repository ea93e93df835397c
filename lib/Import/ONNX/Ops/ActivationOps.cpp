// Activation functions, and those that work along an axis.

#include "Import/Common/ElementwiseOps.h"
#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Expression.h"
#include "nn/Builders/Numeric.h"
#include "nn/Builders/Reductions.h"

#include <numbers>

using namespace mlir;

namespace nn::onnx {

static Expr leakyRelu(Node &node, Expr x) {
  return x.apply<PReluOp>(node.getFloat("alpha", 0.01F));
}

static LogicalResult buildPRelu(Node &node) {
  Expr x{node, node.input(0)};
  if (isFloat(x))
    return buildBinary<PReluOp>(node);
  return node.yield(x.is(Comparison::Less, 0.0).choose(x * node.input(1), x));
}

static Expr thresholdedRelu(Node &node, Expr x) {
  return x.is(Comparison::Greater, node.getFloat("alpha", 1))
      .choose(x, x.with(0.0));
}

static Expr scaledElu(Expr x, float alpha) {
  Expr unit = x.apply<EluOp>();
  return alpha == 1 ? unit : unit.apply<PReluOp>(alpha);
}

static Expr elu(Node &node, Expr x) {
  return scaledElu(x, node.getFloat("alpha", 1));
}

static Expr selu(Node &node, Expr x) {
  return scaledElu(x, node.getFloat("alpha", 1.6732632F)) *
         node.getFloat("gamma", 1.050701F);
}

static Expr celu(Node &node, Expr x) {
  float alpha = node.getFloat("alpha", 1);
  Expr ratio = x / alpha;
  Expr curve = alpha > 0 ? ratio.apply<EluOp>() : ratio.apply<ExpOp>() - 1.0;
  return x.is(Comparison::Less, 0.0).choose(curve.scaledBy(alpha), x);
}

static Expr hardSigmoid(Node &node, Expr x) {
  Expr line = x * node.getFloat("alpha", 0.2F) + node.getFloat("beta", 0.5F);
  return x.with(node.clamp(line, 0, 1));
}

static Expr gelu(Node &node, Expr x) {
  if (node.getChoice("approximate", {"none", "tanh"}) == "none")
    return x.with(node.make<GeluOp>(x, /*approximate=*/false));
  // (1 + tanh(u)) / 2 is the sigmoid of 2u, which keeps its digits below 0.
  Expr cubic = x + x * x * x * 0.044715;
  return x * (cubic * (2 * std::sqrt(2 / std::numbers::pi))).apply<SigmoidOp>();
}

static Expr softplus(Node &, Expr x) { return softplusOf(x); }

static Expr softsign(Node &, Expr x) { return x / (x.apply<AbsOp>() + 1.0); }

static Expr mish(Node &node, Expr x) {
  return x * softplus(node, x).apply<TanhOp>();
}

static Expr swish(Node &node, Expr x) {
  return x * x.scaledBy(node.getFloat("alpha", 1)).apply<SigmoidOp>();
}

template <Expr (*activate)(Node &, Expr)>
static Expr gated(Node &node, Expr gate) {
  return activate(node, gate) *
         node.withShape(node.input(1), "B", dimsOf(gate));
}

static Expr shrink(Node &node, Expr input) {
  Expr x = isFloat(input) ? input
                          : input.with(node.convert(input, node.getF64Type()));
  float bias = node.getFloat("bias"), limit = node.getFloat("lambd", 0.5F);
  Expr above = x.is(Comparison::Greater, limit).choose(x - bias, x.with(0.0));
  Expr result = x.is(Comparison::Less, -limit).choose(x + bias, above);
  return x.with(node.convert(result, elementTypeOf(input)));
}

/// A bound of Clip, if it is known and not NaN.
static std::optional<float> getBound(Node &node, size_t index, StringRef name,
                                     float otherwise) {
  if (!node.input(index))
    return node.getFloat(name, otherwise);
  std::optional<SmallVector<double>> bound = readConstant(node.input(index));
  if (!bound || bound->size() != 1 || std::isnan(bound->front()))
    return std::nullopt;
  return static_cast<float>(bound->front());
}

static Expr clip(Node &node, Expr x) {
  std::optional<float> low = getBound(node, 1, "min", -INFINITY);
  std::optional<float> high = getBound(node, 2, "max", INFINITY);
  if (low && high && *low <= *high && elementTypeOf(x).isF32())
    return x.with(node.clamp(x, *low, *high));
  auto read = [&](size_t index, StringRef name) {
    if (node.input(index))
      return node.reshape(node.input(index), {});
    return node.has(name) ? node.like(x, node.getFloat(name)) : Value();
  };
  Value result = x;
  if (Value least = read(1, "min"))
    result = node.make<MaxOp>(result, least);
  if (Value most = read(2, "max"))
    result = node.make<MinOp>(result, most);
  return x.with(result);
}

template <typename Op>
static Value normalize(Node &node, Value input, int64_t axis) {
  return node.make<Op>(input, axis);
}

static Value markMaximum(Node &node, Value input, int64_t axis) {
  Value first = findExtreme(node, input, Reduction::Max, axis);
  Value positions = node.iota(dimsOf(input)[axis], axis, rankOf(input));
  return node.convert(node.compare(positions, Comparison::Equal, first),
                      elementTypeOf(input));
}

/// Before opset 13, the axis and all after it count as one.
template <Value (*build)(Node &, Value, int64_t)>
static LogicalResult buildAlongAxis(Node &node) {
  Value input = node.input(0);
  Dims shape = dimsOf(input);
  bool flattens = node.getOpset() < 13;
  FailureOr<int64_t> axis = node.getAxis(flattens ? 1 : -1, rankOf(input));
  if (failed(axis))
    return failure();
  if (flattens)
    input = node.reshape(
        input, shape.takeFront(*axis).join({shape.dropFront(*axis).product()}));
  if (!input)
    return failure();
  return node.yield(node.reshape(build(node, input, *axis), shape));
}

ArrayRef<OpEntry> getActivationOps() {
  static const OpEntry ops[] = {
      {"Celu", {1}, buildExpression<celu>},
      {"Clip", {1, 3}, buildExpression<clip>},
      {"Elu", {1}, buildExpression<elu>},
      {"GeGLU", {2}, buildExpression<gated<gelu>>},
      {"Gelu", {1}, buildExpression<gelu>},
      {"HardSigmoid", {1}, buildExpression<hardSigmoid>},
      {"HardSwish", {1}, buildUnary<HardSwishOp>},
      {"Hardmax", {1}, buildAlongAxis<markMaximum>},
      {"LeakyRelu", {1}, buildExpression<leakyRelu>},
      {"LogSoftmax", {1}, buildAlongAxis<normalize<LogSoftmaxOp>>},
      {"Mish", {1}, buildExpression<mish>},
      {"PRelu", {2}, buildPRelu},
      {"Relu", {1}, buildActivation<Activation::Relu>},
      {"Selu", {1}, buildExpression<selu>},
      {"Shrink", {1}, buildExpression<shrink>},
      {"Sigmoid", {1}, buildUnary<SigmoidOp>},
      {"Softmax", {1}, buildAlongAxis<normalize<SoftmaxOp>>},
      {"Softplus", {1}, buildExpression<softplus>},
      {"Softsign", {1}, buildExpression<softsign>},
      {"SwiGLU", {2}, buildExpression<gated<swish>>},
      {"Swish", {1}, buildExpression<swish>},
      {"Tanh", {1}, buildUnary<TanhOp>},
      {"ThresholdedRelu", {1}, buildExpression<thresholdedRelu>},
  };
  return ops;
}

} // namespace nn::onnx
