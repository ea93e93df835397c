// Ops that change how numbers are stored.

#include "Import/TFLite/OpTable.h"
#include "nn/Builders/Expr.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::tflite {

/// Of an int32 tensor, which stays plain whatever its quantisation.
static std::optional<float> getWideScale(const Tensor &tensor) {
  const QuantizationParameters *stored = tensor.quantization();
  if (tensor.type() != TensorType::INT32 || !stored ||
      sizeOf(stored->scale()) != 1 ||
      (sizeOf(stored->zero_point()) > 0 && stored->zero_point()->Get(0) != 0))
    return std::nullopt;
  return stored->scale()->Get(0);
}

/// Other inputs arrive dequantised, and results are quantised to their type.
static LogicalResult buildConversion(Node &node) {
  Value value = node.input(0);
  if (std::optional<float> scale = getWideScale(node.getStoredInput(0))) {
    value = node.makeAs<CastOp>(node.getF32Type(), value);
    value = node.make<MulOp>(value, node.scalar(*scale));
  }
  if (std::optional<float> scale = getWideScale(node.getStoredResult(0))) {
    value = node.make<RoundOp>(node.make<DivOp>(value, node.scalar(*scale)));
    value = node.makeAs<CastOp>(node.getI32Type(), value);
  }
  return node.yield(value);
}

/// A sparse constant was expanded when it was read.
static LogicalResult buildDensify(Node &node) {
  ElementsAttr data = getConstantElements(node.getStoredValue(0));
  RankedTensorType type = node.getResultType(0);
  if (!data || node.getStoredInput(0).type() != node.getStoredResult(0).type())
    return node.error() << "the input must be a constant of the result's type";
  std::optional<Quantization> stored = Quantization::of(type.getElementType());
  if (stored && stored->axis && type.getShape() != shapeOf(node.input(0)))
    return node.error() << "the result must have the input's shape";
  return node.yield(node.constant(type.clone(shapeOf(node.input(0))), data));
}

static LogicalResult buildFakeQuant(Node &node) {
  auto options = node.options<FakeQuantOptions>();
  float low = NN_OPTION(options, min), high = NN_OPTION(options, max);
  if (NN_OPTION(options, num_bits) < 2 || NN_OPTION(options, num_bits) > 16 ||
      !(low < high) || !std::isfinite(high - low))
    return node.error() << "cannot cut the range from " << low << " to " << high
                        << " into steps of " << NN_OPTION(options, num_bits)
                        << " bits";
  // The range is shifted so that zero is one of its steps.
  float steps = (1 << NN_OPTION(options, num_bits)) - 1 -
                NN_OPTION(options, narrow_range);
  float scale = (high - low) / steps;
  float below = std::clamp(std::round(-low / scale), 0.0F, steps);
  float least = -below * scale, most = (steps - below) * scale;
  Expr scaled = (Expr(node, node.clamp(node.input(0), least, most)) - least) *
                (1 / scale);
  // Halves round up.
  Expr whole = scaled.apply<FloorOp>();
  Expr rounded = whole + (scaled - whole >= 0.5).toReal();
  return node.yield(Value(rounded * scale + least));
}

ArrayRef<OpEntry> getQuantizationOps() {
  static const OpEntry ops[] = {
      {"DENSIFY", {1}, buildDensify},
      {"DEQUANTIZE", {1}, buildConversion, "Of float16 too"},
      {"FAKE_QUANT", {1}, buildFakeQuant},
      {"QUANTIZE", {1}, buildConversion, "Between quantised types too"},
  };
  return ops;
}

} // namespace nn::tflite
