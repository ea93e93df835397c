#include "Node.h"

#include "nn/Builders/Layers.h"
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

Value toPlain(GraphBuilder &b, Value value) {
  std::optional<Quantization> type =
      value ? Quantization::of(value) : std::nullopt;
  if (!type)
    return value;
  if (ElementsAttr data = getConstantElements(value))
    return b.constant(typeOf(value).clone(type->storage), data);
  return b.makeAs<StorageCastOp>(type->storage, value);
}

Value withShape(GraphBuilder &b, Value value, const Dims &shape,
                const Twine &role) {
  if (b.hasFailed())
    return {};
  Dims actual = dimsOf(value);
  if (!llvm::equal(actual, shape, std::not_fn(isNeverEqual))) {
    b.fail() << role << " must have shape " << formatList(shape) << ", not "
             << formatList(actual);
    return {};
  }
  for (auto [axis, size, wanted] : llvm::enumerate(actual, shape)) {
    if (size != wanted)
      b.checkRange(size, wanted, wanted,
                   "the size of axis " + Twine(axis) + " of " + role);
    if (!size.isStatic())
      size = wanted;
  }
  return b.reshape(value, actual);
}

Expr Node::input(size_t index) {
  if (!has(index))
    return {*this, {}};
  const Operand &operand = describeInput(index);
  if (!operand.channelScales.empty())
    return {*this,
            scaleIntegers(*this, stored[index],
                          llvm::to_vector_of<double>(operand.channelScales),
                          operand.channelAxis)};
  Expr value(*this, stored[index]);
  return elementTypeOf(value).isF16() ? value.toReal()
                                      : value.with(dequantize(*this, value));
}

Expr Node::rawInput(size_t index) {
  return has(index) && describeInput(index).isQuantized()
             ? Expr(*this, toPlain(*this, stored[index]))
             : input(index);
}

Expr Node::image(size_t index, size_t layout) {
  Expr x = input(index);
  return getFlag(layout) ? x.transpose({0, 2, 3, 1}) : x;
}

Value Node::toLayout(Value image, size_t layout) {
  return getFlag(layout) ? transpose(image, {0, 3, 1, 2}) : image;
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
  std::optional<Dims> known = getKnownElements(stored[index]);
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
  return resolveAxis(has(index) ? getInt(index, "the axis") : -1, rank);
}

int64_t Node::resolveAxis(int64_t axis, int64_t rank) {
  if (!require(axis >= -rank && axis < rank, "axis " + Twine(axis) +
                                                 " is out of range for rank " +
                                                 Twine(rank)))
    return 0;
  return axis < 0 ? axis + rank : axis;
}

Dims Node::getDims(size_t index, StringRef role, const Shape &shape) {
  expectShape(index, role, shape);
  return readDims(stored[index]).value_or(Dims(countElements(shape), 1));
}

bool Node::expectShape(size_t index, StringRef role, const Dims &shape) {
  if (Value checked =
          has(index) ? withShape(*this, stored[index], shape, role) : Value())
    stored[index] = checked;
  return !hasFailed();
}

Dim Node::divide(Dim size, Dim divisor, StringRef role) {
  Dim rest = floorMod(size, divisor);
  if (require(!isNeverEqual(rest, 0), role + ", " + size.str() +
                                          ", cannot be divided by " +
                                          divisor.str()))
    checkRange(rest, 0, 0, "the remainder of " + role + " by " + divisor.str());
  return floorDiv(size, divisor);
}

} // namespace nn::nnapi
