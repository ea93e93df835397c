#include "nn/Dialect/IR/Tensors.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "nn/Dialect/IR/Ops.h"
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

/// Nothing if the encoding is not a list of the dynamic sizes.
static std::optional<ArrayRef<nn::Dim>> getDynamicDims(RankedTensorType type) {
  auto list = dyn_cast_if_present<nn::DimsAttr>(type.getEncoding());
  if (!list || list.getDims().empty() ||
      std::ssize(list.getDims()) !=
          llvm::count(type.getShape(), ShapedType::kDynamic) ||
      std::ranges::any_of(list.getDims(), &nn::Dim::isStatic))
    return std::nullopt;
  return list.getDims();
}

nn::Dims nn::dimsOf(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  Dims dims(type.getShape());
  if (std::optional<ArrayRef<Dim>> dynamic = getDynamicDims(type))
    for (Dim &dim : dims)
      if (!dim.isKnown())
        dim = dynamic->consume_front();
  return dims;
}

RankedTensorType nn::getTensorType(const Dims &dims, Type element) {
  if (dims.isStatic() || !dims.isKnown())
    return RankedTensorType::get(dims.getStatic(), element);
  auto dynamic =
      llvm::filter_to_vector(dims, [](Dim dim) { return !dim.isStatic(); });
  return RankedTensorType::get(dims.getStatic(), element,
                               DimsAttr::get(element.getContext(), dynamic));
}

bool nn::isGraphTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || (tensor.getEncoding() && !getDynamicDims(tensor)))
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

std::string nn::formatList(const Dims &values) {
  auto texts = llvm::map_to_vector(
      values, [](Dim value) { return value.isStatic() ? value.str() : "?"; });
  return "[" + llvm::join(texts, ", ") + "]";
}
