#include "QuantizedTypes.h"

#include "StoredTypes.h"

using namespace mlir;

namespace nn::tflite {

double toValidScale(double scale) {
  using Limits = std::numeric_limits<float>;
  return std::clamp<double>(scale, Limits::denorm_min(), Limits::max());
}

FailureOr<Type>
readQuantizedType(const Tensor &tensor, Type plain, bool isConstant,
                  function_ref<InFlightDiagnostic()> emitError) {
  // Training can leave scales on float tensors, where they mean nothing.
  const QuantizationParameters *stored = tensor.quantization();
  if (!stored || !(plain.isInteger(8) || plain.isInteger(16)))
    return plain;
  if (stored->details_type() != QuantizationDetails::NONE)
    return emitError()
           << "has a kind of quantisation that is not supported (per tensor, "
              "per channel, and for constants per block, are)";
  int64_t count = sizeOf(stored->scale());
  if (count == 0 || (count == 1 && stored->scale()->Get(0) == 0 && !isConstant))
    return plain;

  Quantization type = Quantization::storedAs(cast<IntegerType>(plain));
  if (std::optional<unsigned> bits = getPackedBits(tensor.type())) {
    type.min >>= 8 - *bits;
    type.max >>= 8 - *bits;
  }
  type.scales.clear();
  for (float scale : *stored->scale()) {
    if (!std::isfinite(scale) || scale < 0)
      return emitError() << "has scale " << scale
                         << ", which is not positive and finite";
    type.scales.push_back(toValidScale(scale));
  }

  // Newer converters store one zero point for all channels.
  int64_t zeroPoints = sizeOf(stored->zero_point());
  if (zeroPoints > 1 && zeroPoints != count)
    return emitError() << "has " << count << " scales, but " << zeroPoints
                       << " zero points";
  type.zeroPoints.assign(count, 0);
  for (int64_t channel = 0; channel < count && zeroPoints > 0; ++channel) {
    // The file need not align them.
    int64_t &zeroPoint = type.zeroPoints[channel];
    std::memcpy(&zeroPoint,
                stored->zero_point()->Data() +
                    channel % zeroPoints * sizeof zeroPoint,
                sizeof zeroPoint);
    if (zeroPoint < type.min || zeroPoint > type.max)
      return emitError() << "has zero point " << zeroPoint
                         << ", which its type cannot hold";
  }
  if (count == 1)
    return type.getType();

  Shape shape = toList(tensor.shape());
  type.axis = shape.size() == 1 ? 0 : stored->quantized_dimension();
  if (*type.axis < 0 || *type.axis >= std::ssize(shape) ||
      shape[*type.axis] != count)
    return emitError() << "has " << count << " scales for axis " << *type.axis
                       << " of " << formatList(shape);
  return isConstant ? type.getType() : plain;
}

} // namespace nn::tflite
