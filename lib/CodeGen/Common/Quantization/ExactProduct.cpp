// Sums are i32. Where the types and weights do not prove that a sum fits, a
// 16-bit factor is split into its two bytes, which are multiplied apart.

#include "Centred.h"

#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

constexpr double kMaxSum = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxByte = 255;

static int64_t getOutputChannelAxis(Operation *op) {
  if (auto matmul = dyn_cast<MatMulOp>(op))
    return rankOf(matmul.getRhs()) - (matmul.getTransposeRhs() ? 2 : 1);
  return isa<DepthwiseConv2DOp>(op) ? 3 : 0;
}

namespace {
class ExactProduct {
public:
  ExactProduct(GraphBuilder &b, Operation *op)
      : b(b), op(op), channels(shapeOf(op->getResult(0)).back()) {
    Value weights = op->getOperand(1);
    if (auto matmul = dyn_cast<MatMulOp>(op))
      terms = shapeOf(matmul.getLhs()).back();
    else
      terms = typeOf(weights).getNumElements() / channels;
  }

  /// The greatest magnitude of a sum, for inputs of magnitude 1.
  double getGain(const Centred &weights) const {
    return weights.values == measured ? measuredGain
                                      : double(terms) * weights.getMagnitude();
  }

  /// Constant weights are mostly far from their type's limits.
  void measure(Value constant, const Centred &weights) {
    if (isa<MatMulOp>(op) && rankOf(constant) > 2)
      return;
    int64_t stride = getStrides(shapeOf(constant))[getOutputChannelAxis(op)];
    std::vector<double> sums(channels);
    int64_t index = 0;
    forEachCentred(constant, [&](int64_t value, int64_t) {
      sums[index++ / stride % channels] += std::abs(value);
    });
    measured = weights.values;
    measuredGain = *llvm::max_element(sums);
  }

  bool fits(const Centred &input, const Centred &weights, double bias = 0) {
    return !elementTypeOf(input.values).isInteger(32) &&
           !elementTypeOf(weights.values).isInteger(32) &&
           input.getMagnitude() * getGain(weights) + bias <= kMaxSum;
  }

  Value multiply(const Centred &input, const Centred &weights,
                 Value bias = {}) {
    if (b.hasFailed())
      return {};
    SmallVector<Value> operands{input.values, weights.values};
    if (bias)
      operands.push_back(bias);
    Operation *sums =
        clone(b, op, typeOf(op->getResult(0)).clone(b.getI32Type()), operands);
    cast<ActivationOp>(sums).setActivation(Activation::None);
    return sums->getResult(0);
  }

  /// As float32, since the parts' total may need more than 32 bits.
  Value multiplyInParts(const Centred &input, const Centred &weights) {
    if (b.hasFailed())
      return {};
    if (fits(input, weights))
      return b.makeAs<CastOp>(b.getF32Type(), multiply(input, weights));
    bool splitsInput = input.getMagnitude() > kMaxByte;
    auto [high, low] = split(splitsInput ? input : weights);
    auto part = [&](const Centred &byte) {
      return splitsInput ? multiplyInParts(byte, weights)
                         : multiplyInParts(input, byte);
    };
    Value upper = part(high);
    upper = b.make<MulOp>(upper, b.scalar(kRadix));
    return b.make<AddOp>(upper, part(low));
  }

  /// Whether splitting ends, at the latest with a byte on each side.
  bool canSplit(const Centred &weights) const {
    return kMaxByte * std::min(getGain(weights), double(terms) * kMaxByte) <=
               kMaxSum &&
           (weights.getMagnitude() <= kMaxByte ||
            terms * kMaxByte * kMaxByte <= kMaxSum);
  }

private:
  static constexpr float kRadix = 256;

  /// whole = high * 256 + low
  std::pair<Centred, Centred> split(const Centred &whole) {
    Centred high = whole, low = whole;
    high.min = low.min = -kMaxByte;
    high.max = low.max = kMaxByte;
    auto toByte = [&](Value real) {
      return b.makeAs<SaturateOp>(b.getI16Type(), real, -kMaxByte, kMaxByte);
    };
    high.values = toByte(Scaled{whole.values}.evaluate(b, kRadix));
    Value upper = Scaled{high.values, {kRadix}}.evaluate(b);
    low.values = toByte(b.make<SubOp>(Scaled{whole.values}.evaluate(b), upper));
    return {high, low};
  }

  GraphBuilder &b;
  Operation *op;
  int64_t channels, terms;
  Value measured;
  double measuredGain = 0;
};
} // namespace

/// Whether the bias counts in the same steps as the sums.
static bool isInStepsOf(Value bias, ArrayRef<double> scales) {
  std::optional<Quantization> type = Quantization::of(bias);
  if (!type || !getConstantElements(bias))
    return false;
  return llvm::all_of(llvm::seq(shapeOf(bias)[0]), [&](int64_t channel) {
    double scale = scales[channel % scales.size()];
    return std::abs(type->getScale(channel) - scale) <= 1e-6 * scale;
  });
}

std::optional<Scaled>
nn::multiplyExactly(GraphBuilder &b, Operation *op,
                    function_ref<Centred(Value)> getInput,
                    function_ref<Centred(Value)> getWeights,
                    function_ref<Value(Value)> getReal) {
  Value filter = op->getOperand(1);
  std::optional<Quantization> inputType = Quantization::of(op->getOperand(0));
  std::optional<Quantization> filterType = Quantization::of(filter);
  if (!inputType || !filterType || inputType->isForConstantsOnly() ||
      filterType->storage.getWidth() > 16 ||
      (filterType->axis && *filterType->axis != getOutputChannelAxis(op)) ||
      dimsOf(op->getResult(0)).product() == 0 ||
      // Without the number of terms, nothing shows that a sum fits.
      !dimsOf(op->getOperand(0)).back().isStatic())
    return std::nullopt;

  ExactProduct product(b, op);
  Centred input = getInput(op->getOperand(0));
  Centred weights = getWeights(filter);
  if (b.hasFailed())
    return std::nullopt;
  if (getConstantElements(filter))
    product.measure(filter, weights);
  bool fits = product.fits(input, weights);
  if (!fits && !product.canSplit(weights))
    return std::nullopt;

  Scaled result{{}, filterType->scales};
  for (double &scale : result.scales)
    scale *= inputType->getScale();
  Value bias = op->getNumOperands() > 2 ? op->getOperand(2) : Value();
  if (bias && isInStepsOf(bias, result.scales)) {
    Centred steps = Centred::ofConstant(b, bias, 32);
    if (product.fits(input, weights,
                     std::max(-double(steps.min), double(steps.max)))) {
      result.values = product.multiply(input, weights, steps.values);
      return result;
    }
  }
  result.values = fits ? product.multiply(input, weights)
                       : product.multiplyInParts(input, weights);
  if (!bias)
    return result;
  Value real = result.evaluate(b);
  return Scaled{b.make<AddOp>(real, getReal(bias))};
}
