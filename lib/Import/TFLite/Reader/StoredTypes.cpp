#include "StoredTypes.h"

#include "QuantizedTypes.h"

#include "nn/Builders/Expr.h"
#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn::tflite {

std::string getTypeName(TensorType type) {
  StringRef name = EnumNameTensorType(type);
  return name.empty() ? "number " + std::to_string(static_cast<int>(type))
                      : name.lower();
}

std::optional<unsigned> getPackedBits(TensorType type) {
  if (type == TensorType::INT4 || type == TensorType::UINT4)
    return 4;
  return type == TensorType::INT2 ? std::optional(2U) : std::nullopt;
}

Type getPlainType(TensorType type, Builder b) {
  switch (type) {
  case TensorType::FLOAT16:
    return b.getF16Type();
  case TensorType::BFLOAT16:
  case TensorType::FLOAT32:
    return b.getF32Type();
  case TensorType::FLOAT64:
    return b.getF64Type();
  case TensorType::COMPLEX64:
    return ComplexType::get(b.getF32Type());
  case TensorType::BOOL:
    return b.getI1Type();
  case TensorType::INT2:
  case TensorType::INT4:
  case TensorType::INT8:
    return b.getI8Type();
  case TensorType::INT16:
    return b.getI16Type();
  case TensorType::INT32:
    return b.getI32Type();
  case TensorType::INT64:
    return b.getI64Type();
  case TensorType::UINT4:
  case TensorType::UINT8:
    return b.getIntegerType(8, /*isSigned=*/false);
  case TensorType::UINT16:
    return b.getIntegerType(16, /*isSigned=*/false);
  case TensorType::UINT32:
    return b.getIntegerType(32, /*isSigned=*/false);
  case TensorType::UINT64:
    return b.getIntegerType(64, /*isSigned=*/false);
  default:
    return {};
  }
}

const llvm::fltSemantics *getNarrowFloat(TensorType type) {
  switch (type) {
  case TensorType::FLOAT16:
    return &APFloat::IEEEhalf();
  case TensorType::BFLOAT16:
    return &APFloat::BFloat();
  case TensorType::FLOAT8_E4M3FN:
    return &APFloat::Float8E4M3FN();
  case TensorType::FLOAT8_E5M2:
    return &APFloat::Float8E5M2();
  default:
    return nullptr;
  }
}

int64_t readInteger(const ConstantBytes &data, Type element, int64_t index) {
  int64_t value = 0, size = getElementBytes(element);
  std::memcpy(&value, &data.bytes()[index * size], size);
  return element.isUnsignedInteger() ? value
                                     : llvm::SignExtend64(value, 8 * size);
}

/// Those of a plain tensor that stands for one with a scale for each channel.
static std::optional<Quantization>
getChannels(Value value, const Tensor &tensor, Type stored) {
  if (!stored.isInteger() || rankOf(value) != sizeOf(tensor.shape()))
    return std::nullopt;
  // Any fault in it was reported with the tensor's type.
  FailureOr<Type> type =
      readQuantizedType(tensor, stored, /*isConstant=*/true, nullptr);
  std::optional<Quantization> channels =
      Quantization::of(type.value_or(stored));
  return channels && channels->axis ? channels : std::nullopt;
}

template <typename T>
static Value spreadOverChannels(GraphBuilder &b, Value tensor, int64_t axis,
                                const SmallVector<T> &values) {
  Shape shape(rankOf(tensor) - axis, 1);
  shape.front() = std::ssize(values);
  return b.floats(shape, llvm::to_vector_of<float>(values));
}

Value loadStored(GraphBuilder &b, Value value, const Tensor &tensor) {
  if (elementTypeOf(value).isF16())
    return b.convert(value, b.getF32Type());
  std::optional<Quantization> channels =
      getChannels(value, tensor, elementTypeOf(value));
  if (!channels)
    return dequantize(b, value);
  Expr steps =
      Expr(b, value).toReal() -
      spreadOverChannels(b, value, *channels->axis, channels->zeroPoints);
  return steps *
         spreadOverChannels(b, value, *channels->axis, channels->scales);
}

Value convertToStored(GraphBuilder &b, Value value, const Tensor &tensor,
                      Type stored) {
  std::optional<Quantization> type = Quantization::of(stored);
  if (type && elementTypeOf(value) == type->storage)
    return b.makeAs<StorageCastOp>(stored, value);
  if (!elementTypeOf(value).isF32())
    return value;
  if (type)
    return quantize(b, value, stored);
  if (stored.isF16())
    return b.convert(value, stored);
  if (tensor.type() == TensorType::BFLOAT16)
    return roundToBFloat16(b, value);
  std::optional<Quantization> channels = getChannels(value, tensor, stored);
  if (!channels)
    return value;
  Expr steps = Expr(b, value) /
               spreadOverChannels(b, value, *channels->axis, channels->scales);
  steps = steps.apply<RoundOp>() +
          spreadOverChannels(b, value, *channels->axis, channels->zeroPoints);
  return b.convert(b.clamp(steps, channels->min, channels->max), stored);
}

} // namespace nn::tflite
