// A batch normalisation arrives as a multiplication and an addition of
// constants, as does a layer's bias.

#include "Patterns.h"

#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/HalfWeights.h"

using namespace mlir;
using namespace nn;

static bool isFloatConstant(Value tensor) {
  return getConstantElements(tensor) && elementTypeOf(tensor).isF32();
}

/// One number for each channel, or nothing if `constant` varies on another
/// axis.
static std::optional<std::vector<float>> readChannels(Value constant,
                                                      int64_t channels) {
  if (!isFloatConstant(constant))
    return std::nullopt;
  int64_t count = typeOf(constant).getNumElements();
  if (count != 1 && (count != channels || shapeOf(constant).back() != channels))
    return std::nullopt;
  ConstantBytes data(getConstantElements(constant));
  std::vector<float> values;
  for (int64_t channel : llvm::seq(channels))
    values.push_back(data.at<float>(channel % count));
  return values;
}

static int64_t getChannelAxis(Operation *op) {
  int64_t rank = rankOf(op->getOperand(1));
  if (auto matmul = dyn_cast<MatMulOp>(op))
    return rank - (matmul.getTransposeRhs() ? 2 : 1);
  return isa<DepthwiseConv2DOp>(op) ? 3 : 0;
}

/// Null if a product is not finite, and so could change a result.
static Value scale(GraphBuilder &b, Value weights, int64_t axis,
                   ArrayRef<float> factors) {
  ConstantBytes data(getConstantElements(weights));
  int64_t stride = getStrides(shapeOf(weights))[axis];
  std::vector<float> scaled(typeOf(weights).getNumElements());
  for (size_t i = 0; i < scaled.size();) {
    for (float factor : factors) {
      for (size_t end = i + stride; i < end; ++i) {
        scaled[i] = data.at<float>(i) * factor;
        if (!std::isfinite(scaled[i]))
          return {};
      }
    }
  }
  return b.floats(shapeOf(weights), scaled);
}

namespace {
template <typename Op>
struct FoldIntoProducer : OpRewritePattern<Op> {
  using OpRewritePattern<Op>::OpRewritePattern;
  static constexpr bool kScales = llvm::is_one_of<Op, MulOp, DivOp>::value;

  LogicalResult matchAndRewrite(Op op,
                                PatternRewriter &rewriter) const override {
    Value x = op.getLhs(), constant = op.getRhs();
    if (isa<AddOp, MulOp>(op) && isFloatConstant(x))
      std::swap(x, constant);
    Operation *producer = getPlainOp<GraphOp>(x);
    if (!producer || !x.hasOneUse() || x.getType() != op.getType() ||
        !(producer->hasTrait<Contraction>() || isa<LayerNormOp>(producer)) ||
        shapeOf(x).back() < 1)
      return failure();
    int64_t channels = shapeOf(x).back();
    auto values = readChannels(constant, channels);
    std::optional biases = std::vector<float>(channels);
    if (producer->getNumOperands() > 2)
      biases = readChannels(producer->getOperand(2), channels);
    if (!values || !biases)
      return failure();
    for (auto [value, bias] : llvm::zip(*values, *biases)) {
      value = isa<DivOp>(op) ? 1 / value : isa<SubOp>(op) ? -value : value;
      bias = kScales ? bias * value : bias + value;
    }

    GraphBuilder b(producer);
    Value weights = producer->getOperand(1);
    // Weights of 16 bits would need 32 once they are scaled.
    if (kScales)
      weights = isFloatConstant(weights) && !findExactHalf(weights) &&
                        shapeOf(weights)[getChannelAxis(producer)] == channels
                    ? scale(b, weights, getChannelAxis(producer), *values)
                    : Value();
    if (!weights)
      return failure();
    Value bias = b.floats(channels, *biases);
    rewriter.modifyOpInPlace(producer, [&] {
      producer->setOperands({producer->getOperand(0), weights, bias});
    });
    b.setInsertionPoint(op);
    rewriter.replaceOp(op, b.activate(x, op.getActivation()));
    return success();
  }
};
} // namespace

void nn::addAffinePatterns(RewritePatternSet &patterns) {
  patterns.add<FoldIntoProducer<AddOp>, FoldIntoProducer<SubOp>,
               FoldIntoProducer<MulOp>, FoldIntoProducer<DivOp>>(
      patterns.getContext());
}
