#include "Node.h"

#include "nn/Builders/Quantization.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::nnapi {

static Type getPlainType(Builder &b, int32_t type) {
  switch (type) {
  case ANEURALNETWORKS_FLOAT32:
  case ANEURALNETWORKS_TENSOR_FLOAT32:
    return b.getF32Type();
  case ANEURALNETWORKS_FLOAT16:
  case ANEURALNETWORKS_TENSOR_FLOAT16:
    return b.getF16Type();
  case ANEURALNETWORKS_INT32:
  case ANEURALNETWORKS_TENSOR_INT32:
    return b.getI32Type();
  case ANEURALNETWORKS_UINT32:
    return b.getIntegerType(32, /*isSigned=*/false);
  case ANEURALNETWORKS_BOOL:
  case ANEURALNETWORKS_TENSOR_BOOL8:
    return b.getI1Type();
  case ANEURALNETWORKS_TENSOR_QUANT16_SYMM:
    return b.getI16Type();
  case ANEURALNETWORKS_TENSOR_QUANT16_ASYMM:
    return b.getIntegerType(16, /*isSigned=*/false);
  case ANEURALNETWORKS_TENSOR_QUANT8_SYMM:
  case ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL:
  case ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED:
    return b.getI8Type();
  default:
    return b.getIntegerType(8, /*isSigned=*/false);
  }
}

Type getElementType(Builder &b, const Operand &operand) {
  Type plain = getPlainType(b, operand.type);
  if (!operand.isQuantized())
    return plain;
  Quantization type = Quantization::storedAs(cast<IntegerType>(plain));
  type.scales = {operand.scale};
  type.zeroPoints = {operand.zeroPoint};
  return type.getType();
}

std::optional<Shape> getDeclaredShape(const Operand &operand) {
  if (operand.isTensor() && operand.sizes.empty())
    return std::nullopt;
  Shape shape;
  for (uint32_t size : operand.sizes)
    shape.push_back(size ? size : ShapedType::kDynamic);
  // Elements that only a driver understands are their bytes.
  if (operand.extensionElementBytes)
    shape.push_back(operand.extensionElementBytes);
  else if (operand.type == ANEURALNETWORKS_OEM_SCALAR)
    shape.push_back(operand.data.empty() ? ShapedType::kDynamic
                                         : std::ssize(operand.data));
  return shape;
}

Expr Node::input(size_t index) {
  if (!has(index))
    return {*this, {}};
  const Operand &operand = describeInput(index);
  if (!operand.channelScales.empty())
    return {*this,
            scaleIntegers(*this, inputs[index],
                          llvm::to_vector_of<double>(operand.channelScales),
                          operand.channelAxis)};
  Expr value(*this, inputs[index]);
  return elementTypeOf(value).isF16() ? value.toReal()
                                      : value.with(dequantize(*this, value));
}

Expr Node::rawInput(size_t index) {
  return has(index) && describeInput(index).isQuantized()
             ? Expr(*this, toStorage(*this, inputs[index]))
             : input(index);
}

Expr Node::image(size_t index, size_t layout) {
  Expr x = input(index);
  return getFlag(layout) ? x.with(moveChannelsLast(*this, x)) : x;
}

Value Node::toLayout(Value image, size_t layout) {
  return getFlag(layout) ? moveChannelsFirst(*this, image) : image;
}

bool Node::require(bool holds, const Twine &message) {
  if (!holds && !hasFailed())
    fail() << message;
  return !hasFailed();
}

constexpr StringLiteral kMustBeKnown =
    " must follow from the model's inputs and constants alone, not from a "
    "loop, a branch or a long computation";

Shape Node::getInts(size_t index, StringRef role) {
  std::optional<Dims> known = getKnownElements(inputs[index]);
  if (!require(known && known->isStatic(), role + kMustBeKnown))
    return {};
  return known->getStatic();
}

int64_t Node::getInt(size_t index, StringRef role, int64_t least,
                     int64_t most) {
  Shape values = getInts(index, role);
  int64_t value = values.empty() ? 0 : values.front();
  require(value >= least, role + " is " + Twine(value) +
                              ", but must be at least " + Twine(least));
  require(value <= most, role + " is " + Twine(value) +
                             ", but must be at most " + Twine(most));
  return std::max(least, std::min(value, most));
}

float Node::getFloat(size_t index, StringRef role) {
  Value value = input(index);
  ElementsAttr data = value ? getConstantElements(value) : nullptr;
  if (!require(data != nullptr, role + kMustBeKnown))
    return 1;
  float number = ConstantBytes(data).at<float>(0);
  return require(number >= 0 && std::isfinite(number),
                 role + " must be finite and not negative")
             ? number
             : 1;
}

bool Node::getFlag(size_t index) {
  return has(index) && getInt(index, "a flag") != 0;
}

Activation Node::getActivation(size_t index) {
  return static_cast<Activation>(getInt(index, "the activation",
                                        ANEURALNETWORKS_FUSED_NONE,
                                        ANEURALNETWORKS_FUSED_RELU6));
}

int64_t Node::getAxis(size_t index, int64_t rank) {
  int64_t axis = has(index) ? getInt(index, "the axis") : -1;
  return hasFailed() ? 0 : resolveAxis(axis, rank).value_or(0);
}

Shape Node::getAxes(size_t index, int64_t rank) {
  return resolveAxisSet(getInts(index, "the axes"), rank).value_or(Shape());
}

Dims Node::getDims(size_t index, StringRef role, const Shape &shape) {
  expectShape(index, role, shape);
  return readDims(inputs[index]).value_or(Dims(countElements(shape), 1));
}

bool Node::expectShape(size_t index, StringRef role, const Dims &shape) {
  if (Value checked =
          has(index) ? refineShape(inputs[index], role, shape) : Value())
    inputs[index] = checked;
  return !hasFailed();
}

} // namespace nn::nnapi
