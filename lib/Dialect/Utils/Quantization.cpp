#include "nn/Dialect/Utils/Quantization.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

std::optional<Quantization> Quantization::of(Type element) {
  if (!isQuantized(element))
    return std::nullopt;
  auto type = cast<quant::QuantizedType>(element);
  Quantization result{IntegerType::get(type.getContext(),
                                       type.getStorageTypeIntegralWidth(),
                                       type.isSigned() ? IntegerType::Signless
                                                       : IntegerType::Unsigned),
                      type.getStorageTypeMin(), type.getStorageTypeMax()};
  if (auto whole = dyn_cast<quant::UniformQuantizedType>(type)) {
    result.scales = {whole.getScale()};
    result.zeroPoints = {whole.getZeroPoint()};
    return result;
  }
  auto perAxis = cast<quant::UniformQuantizedPerAxisType>(type);
  result.scales.assign(perAxis.getScales());
  result.zeroPoints.assign(perAxis.getZeroPoints());
  result.axis = perAxis.getQuantizedDimension();
  return result;
}

Quantization Quantization::storedAs(IntegerType storage) {
  unsigned bits = storage.getWidth();
  if (storage.isUnsigned())
    return {storage, 0, static_cast<int64_t>(llvm::maxUIntN(bits))};
  return {storage, llvm::minIntN(bits), llvm::maxIntN(bits)};
}

Type Quantization::getType() const {
  unsigned flags = storage.isUnsigned() ? 0 : quant::QuantizationFlags::Signed;
  Type stored = getStorageType(storage);
  Type real = Float32Type::get(storage.getContext());
  if (axis)
    return quant::UniformQuantizedPerAxisType::get(flags, stored, real, scales,
                                                   zeroPoints, *axis, min, max);
  return quant::UniformQuantizedType::get(flags, stored, real, scales[0],
                                          zeroPoints[0], min, max);
}

void nn::forEachCentred(Value constant,
                        function_ref<void(int64_t, int64_t)> visit) {
  Quantization type = *Quantization::of(constant);
  ConstantBytes data(getConstantElements(constant));
  ArrayRef<int64_t> shape = shapeOf(constant);
  int64_t stride = type.axis ? getStrides(shape)[*type.axis] : 1;
  int64_t channels = std::ssize(type.scales);
  unsigned bits = type.storage.getWidth();
  const char *next = data.bytes().data();
  for (int64_t i = 0, count = countElements(shape); i < count; ++i) {
    int64_t stored = 0;
    std::memcpy(&stored, std::exchange(next, next + bits / 8), bits / 8);
    if (!type.storage.isUnsigned())
      stored = llvm::SignExtend64(stored, bits);
    int64_t channel = type.axis ? i / stride % channels : 0;
    visit(stored - type.zeroPoints[channel], channel);
  }
}

Value nn::getQuantizedSource(Value real) {
  auto op = real ? real.getDefiningOp<DequantizeOp>() : nullptr;
  return op ? op.getInput() : Value();
}

Value nn::dequantize(GraphBuilder &b, Value value) {
  if (!value || !isQuantized(elementTypeOf(value)))
    return value;
  return b.makeAs<DequantizeOp>(b.getF32Type(), value);
}

Value nn::quantize(GraphBuilder &b, Value real, Type element) {
  Value source = getQuantizedSource(real);
  if (source && elementTypeOf(source) == element)
    return source;
  return b.makeAs<QuantizeOp>(element, real);
}
