#include "nn/Dialect/Tensors.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Traits.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

static bool isMachineInteger(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer && llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth());
}

bool nn::isQuantized(Type element) {
  if (!isa<quant::UniformQuantizedType, quant::UniformQuantizedPerAxisType>(
          element))
    return false;
  auto quantized = cast<quant::QuantizedType>(element);
  return quantized.getExpressedType().isF32() &&
         isMachineInteger(quantized.getStorageType());
}

bool nn::isGraphTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding())
    return false;
  Type element = tensor.getElementType();
  if (auto complex = dyn_cast<ComplexType>(element))
    return complex.getElementType().isF32();
  return isa<Float16Type, Float32Type, Float64Type>(element) ||
         element.isSignlessInteger(1) || isQuantized(element) ||
         (isMachineInteger(element) && !element.isSignedInteger());
}

Type nn::getExpressedType(Type element) {
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  return quantized ? quantized.getExpressedType() : element;
}

Type nn::getStorageType(Type element) {
  if (auto quantized = dyn_cast<quant::QuantizedType>(element))
    element = quantized.getStorageType();
  if (isa<ComplexType>(element))
    return IntegerType::get(element.getContext(), 64);
  if (auto integer = dyn_cast<IntegerType>(element))
    return IntegerType::get(element.getContext(), integer.getWidth());
  return element;
}

int64_t nn::getElementBytes(Type element) {
  return llvm::divideCeil(getStorageType(element).getIntOrFloatBitWidth(), 8);
}

int64_t nn::getByteSize(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return type.getNumElements() * getElementBytes(type.getElementType());
}

bool nn::isWithinLimits(ArrayRef<int64_t> shape) {
  double elements = 1;
  for (int64_t size : shape) {
    if (ShapedType::isDynamic(size))
      continue;
    if (size < 0 || size > kMaxDimension)
      return false;
    // An empty tensor still has strides.
    elements *= std::max<int64_t>(size, 1);
  }
  return std::ssize(shape) <= kMaxRank && elements <= kMaxElements;
}

int64_t nn::countElements(ArrayRef<int64_t> shape) {
  return ShapedType::isDynamicShape(shape) ? ShapedType::kDynamic
                                           : ShapedType::getNumElements(shape);
}

nn::Shape nn::getStrides(ArrayRef<int64_t> shape) {
  Shape strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

bool nn::mayBeEqual(int64_t a, int64_t b) {
  return a == b || ShapedType::isDynamic(a) || ShapedType::isDynamic(b);
}

std::optional<nn::Shape> nn::broadcastShapes(ArrayRef<int64_t> a,
                                             ArrayRef<int64_t> b) {
  Shape result;
  if (!OpTrait::util::getBroadcastedShape(a, b, result))
    return std::nullopt;
  return result;
}

std::string nn::formatList(ArrayRef<int64_t> values) {
  auto texts = llvm::map_range(values, [](int64_t value) {
    return ShapedType::isDynamic(value) ? "?" : std::to_string(value);
  });
  return "[" + llvm::join(llvm::to_vector(texts), ", ") + "]";
}
