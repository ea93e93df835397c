#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Window.h"
#include "nn/Builders/Windows.h"

using namespace mlir;

namespace nn::onnx {

constexpr float kUsualEpsilon = 1e-5F;

namespace {
struct Moments {
  Moments(Expr x, ArrayRef<int64_t> axes)
      : mean(x.reduce(Reduction::Mean, axes)), centred(x - mean),
        variance(centred.pow(2).reduce(Reduction::Mean, axes)) {}

  Expr getInverseDeviation(float epsilon) const {
    return mean.with(1) / (variance + epsilon).pow(0.5);
  }
  Expr normalize(float epsilon) const {
    return centred * getInverseDeviation(epsilon);
  }

  Expr mean, centred, variance;
};

/// An input, [N, C, ...], and those after it that have a value for each
/// channel.
struct Channels {
  /// The first of those decides the count, since it is more often static.
  static FailureOr<Channels> read(Node &node) {
    if (failed(node.checkMinRank(node.input(0), "the input", 2)) ||
        failed(node.checkMinRank(node.input(1), "the scale", 1)))
      return failure();
    Dims shape = dimsOf(node.input(0));
    shape[1] = dimsOf(node.input(1))[0];
    return Channels{node,
                    {node, node.withShape(node.input(0), "the input", shape)},
                    shape,
                    {shape[1]}};
  }

  Expr getParameter(size_t index, StringRef role) const {
    Dims spread =
        parameterShape.join(Dims(shape.size() - 1 - parameterShape.size(), 1));
    return input.with(node.withShape(node.input(index), role, parameterShape))
        .as(elementTypeOf(input))
        .reshape(spread);
  }
  Expr applyScaleAndBias(Expr x) const {
    x = x * getParameter(1, "the scale");
    return x + getParameter(2, "the bias");
  }

  Node &node;
  Expr input;
  Dims shape, parameterShape;
};
} // namespace

/// In the precision that "stash_type" asks for, or a greater one.
static Expr stash(Node &node, Value input) {
  Expr x(node, input);
  Type element = node.getElement("stash_type", DataType::Float);
  return element && element.isF64() ? x.as(element) : x;
}

/// By the batch's own statistics, which also move the running ones.
static LogicalResult normalizeInTraining(Node &node, const Channels &channels,
                                         float epsilon) {
  Shape axes = axesBetween(0, channels.shape.size());
  axes.erase(axes.begin() + 1);
  Moments moments(channels.input, axes);
  float momentum = node.getFloat("momentum", 0.9F);
  auto blend = [&](Expr running, Expr current) {
    return (running * momentum + current * (1 - momentum))
        .reshape(channels.parameterShape);
  };
  return node.yield(
      {channels.applyScaleAndBias(moments.normalize(epsilon)),
       blend(channels.getParameter(3, "the mean"), moments.mean),
       blend(channels.getParameter(4, "the variance"), moments.variance)});
}

static LogicalResult buildBatchNormalization(Node &node) {
  FailureOr<Channels> channels = Channels::read(node);
  if (failed(channels))
    return failure();
  float epsilon = node.getFloat("epsilon", kUsualEpsilon);
  if (node.getFlag("training_mode"))
    return normalizeInTraining(node, *channels, epsilon);
  node.ignore({"momentum"});
  if (llvm::any_of(llvm::seq(1, 5),
                   [&](int result) { return node.wants(result); }))
    return node.refuse() << "gives statistics only with training_mode; export "
                            "the model for inference";
  if (!node.getFlag("spatial", true) && rankOf(node.input(1)) > 1)
    channels->parameterShape = channels->shape.dropFront();
  Expr factor = channels->getParameter(1, "the scale");
  factor =
      factor / (channels->getParameter(4, "the variance") + epsilon).pow(0.5);
  Expr offset = channels->getParameter(2, "the bias");
  offset = offset - channels->getParameter(3, "the mean") * factor;
  return node.yield(Value(channels->input * factor + offset));
}

static LogicalResult buildInstanceNormalization(Node &node) {
  FailureOr<Channels> channels = Channels::read(node);
  if (failed(channels))
    return failure();
  Moments moments(channels->input, axesBetween(2, channels->shape.size()));
  return node.yield(Value(channels->applyScaleAndBias(
      moments.normalize(node.getFloat("epsilon", kUsualEpsilon)))));
}

static LogicalResult buildGroupNormalization(Node &node) {
  int64_t groups = node.getInt("num_groups");
  if (failed(node.checkMinRank(node.input(0), "the input", 2)) ||
      failed(node.checkAtLeast(groups, "num_groups", 1)))
    return failure();
  Dims shape = dimsOf(node.input(0));
  Dim perGroup = floorDiv(shape[1], groups);
  shape[1] = perGroup * groups;
  // Channels stay last, as convolutions have them.
  Expr image =
      stash(node, moveChannelsLast(
                      node, node.withShape(node.input(0), "the input", shape)));
  Expr result = Moments(image.reshape({shape[0], shape.dropFront(2).product(),
                                       groups, perGroup}),
                        {1, 3})
                    .normalize(node.getFloat("epsilon", kUsualEpsilon))
                    .as(elementTypeOf(node.input(0)));
  // Before opset 21 there is one scale and bias for each group.
  Dim each = node.getOpset() < 21 ? 1 : perGroup;
  auto getParameter = [&](size_t index, StringRef role) {
    return node.reshape(
        node.withShape(node.input(index), role, {each * groups}),
        {groups, each});
  };
  result = result * getParameter(1, "the scale");
  result = result + getParameter(2, "the bias");
  return node.yield(moveChannelsFirst(
      node, result.reshape(
                Dims{shape[0]}.join(shape.dropFront(2)).join({shape[1]}))));
}

static LogicalResult buildLayerNormalization(Node &node) {
  Expr x(node, node.input(0));
  Dims shape = dimsOf(x);
  FailureOr<int64_t> axis = node.getAxis(-1, shape.size());
  if (failed(axis))
    return failure();
  float epsilon = node.getFloat("epsilon", kUsualEpsilon);
  Value scale = node.input(1),
        bias = node.input(2) ? node.input(2) : node.like(x, 0);
  Dims inner = shape.dropFront(*axis);
  Expr stashed = stash(node, x);
  Moments moments(stashed, axesBetween(*axis, shape.size()));
  if (node.hasFailed())
    return failure();
  Value result;
  if (elementTypeOf(stashed) == elementTypeOf(x) &&
      std::max(rankOf(scale), rankOf(bias)) <= std::ssize(inner)) {
    if (dimsOf(scale).isStatic() && rankOf(scale) == std::ssize(inner) &&
        !llvm::is_contained(shapeOf(scale), 1))
      inner = dimsOf(scale);
    shape = shape.takeFront(*axis).join(inner);
    auto flatten = [&](Value weights) {
      return x.with(weights).broadcast(inner).reshape({inner.product()});
    };
    Value rows = node.reshape(node.withShape(x, "the input", shape),
                              shape.takeFront(*axis).join({inner.product()}));
    result =
        node.reshape(node.make<LayerNormOp>(rows, flatten(scale), flatten(bias),
                                            APFloat(epsilon)),
                     shape);
  } else {
    result = node.withShape(
        moments.normalize(epsilon).as(elementTypeOf(x)) * scale + bias,
        "the scaled result", shape);
  }
  node.keepPrecision(1);
  node.keepPrecision(2);
  Type statistic = node.getElement("stash_type", DataType::Float);
  return node.yield({result, moments.mean.as(statistic),
                     moments.getInverseDeviation(epsilon).as(statistic)});
}

static LogicalResult buildRMSNormalization(Node &node) {
  Expr x = stash(node, node.input(0));
  FailureOr<int64_t> axis = node.getAxis(-1, rankOf(node.input(0)));
  if (failed(axis) || !x)
    return failure();
  Expr power = x.pow(2).reduce(Reduction::Mean, axesBetween(*axis, rankOf(x)));
  Expr factor =
      x.with(1) / (power + node.getFloat("epsilon", kUsualEpsilon)).pow(0.5);
  Expr result = (x * factor).as(elementTypeOf(node.input(1))) * node.input(1);
  node.keepPrecision(0);
  node.keepPrecision(1);
  return node.yield(
      {node.withShape(result.as(elementTypeOf(node.getOperand(1).tensor)),
                      "the scaled result", dimsOf(x)),
       factor.as(node.getElement("stash_type", DataType::Float))});
}

static LogicalResult buildLpNormalization(Node &node) {
  Expr x(node, node.input(0));
  FailureOr<int64_t> axis = node.getAxis(-1, rankOf(x));
  int64_t order = node.getInt("p", 2);
  if (failed(axis))
    return failure();
  if (order != 1 && order != 2)
    return node.error() << "needs p to be 1 or 2, not " << order;
  // Relative to the greatest element, no square overflows or vanishes.
  Expr peak = x.apply<AbsOp>().reduce(Reduction::Max, *axis);
  x = x / peak.where((peak > 0) & (peak < INFINITY), 1);
  Expr norm = x.apply<AbsOp>().pow(order).sum(*axis).pow(1.0 / order);
  return node.yield(Value(x / norm.with(1).where(norm.equals(0), norm)));
}

static LogicalResult buildMeanVarianceNormalization(Node &node) {
  float epsilon = node.getFloat("epsilon", 1e-9F);
  FailureOr<Shape> axes =
      node.resolveAxes(node.getInts("axes", {0, 2, 3}), rankOf(node.input(0)));
  if (failed(axes))
    return failure();
  if (axes->empty())
    axes = axesBetween(0, rankOf(node.input(0)));
  llvm::sort(*axes);
  Moments moments({node, node.input(0)}, *axes);
  return node.yield(
      Value(moments.centred / (moments.variance.pow(0.5) + epsilon)));
}

static LogicalResult buildLRN(Node &node) {
  int64_t size = node.getInt("size"), rank = rankOf(node.input(0));
  if (failed(node.checkMinRank(node.input(0), "the input", 2)) ||
      failed(node.checkAtLeast(size, "size", 1)))
    return failure();
  Expr x(node, moveChannelsLast(node, node.input(0)));
  Dims none(rank - 1, 0);
  Value squares = node.padWithZeros(x.pow(2), none.join({(size - 1) / 2}),
                                    none.join({size / 2}));
  Shape ones(rank, 1), window = ones;
  window.back() = size;
  Expr sums(node,
            reduceWindows(node, squares, Reduction::Sum, window, ones, ones));
  Expr divisor =
      sums * (node.getFloat("alpha", 1e-4F) / size) + node.getFloat("bias", 1);
  return node.yield(
      moveChannelsFirst(node, x * divisor.pow(-node.getFloat("beta", 0.75F))));
}

ArrayRef<OpEntry> getNormalizationOps() {
  static const OpEntry ops[] = {
      {"BatchNormalization", {5, 5, 5}, buildBatchNormalization},
      {"GroupNormalization", {3}, buildGroupNormalization},
      {"InstanceNormalization", {3}, buildInstanceNormalization},
      {"LayerNormalization", {2, 3, 3}, buildLayerNormalization},
      {"LpNormalization", {1}, buildLpNormalization},
      {"LRN", {1}, buildLRN},
      {"MeanVarianceNormalization", {1}, buildMeanVarianceNormalization},
      {"RMSNormalization", {2}, buildRMSNormalization},
      {"SimplifiedLayerNormalization",
       {2, 2, 2},
       buildRMSNormalization,
       Floats::Wide,
       "ONNX Runtime's"},
  };
  return ops;
}

} // namespace nn::onnx
