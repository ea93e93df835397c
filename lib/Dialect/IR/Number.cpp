#include "Number.h"

using namespace mlir;
using namespace nn;

constexpr auto kNearest = APFloat::rmNearestTiesToEven;

static bool isUnsigned(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

static APFloat roundTo(const llvm::fltSemantics &format, APFloat value) {
  bool isInexact = false;
  value.convert(format, kNearest, &isInexact);
  return value;
}

Number::Number(Type type, double value) : type(type) {
  APFloat number =
      type.isF64() ? APFloat(value) : APFloat(static_cast<float>(value));
  bits = roundTo(cast<FloatType>(type).getFloatSemantics(), number)
             .bitcastToAPInt();
}

double Number::real() const {
  return APFloat(cast<FloatType>(type).getFloatSemantics(), bits)
      .convertToDouble();
}

APSInt Number::integer() const { return APSInt(bits, isUnsigned(type)); }

Number Number::convert(Type target) const {
  if (auto complex = dyn_cast<ComplexType>(target))
    return {target, convert(complex.getElementType()).bits.zext(64)};
  unsigned width = target.getIntOrFloatBitWidth();
  if (width == 1)
    return {target, APInt(1, isFloat() ? real() != 0 : !bits.isZero())};
  if (isa<FloatType>(target)) {
    if (isFloat())
      return {target, real()};
    APFloat number(target.isF64() ? APFloat::IEEEdouble()
                                  : APFloat::IEEEsingle());
    number.convertFromAPInt(bits, !isUnsigned(type), kNearest);
    return {target, number.convertToDouble()};
  }
  if (!isFloat())
    return {target, integer().extOrTrunc(width)};
  APSInt saturated(width, isUnsigned(target));
  bool isExact = false;
  APFloat(real()).convertToInteger(saturated, APFloat::rmTowardZero, &isExact);
  return {target, saturated};
}

std::partial_ordering Number::compare(const Number &other) const {
  if (isFloat())
    return real() <=> other.real();
  return APSInt::compareValues(integer(), other.integer()) <=> 0;
}

Number Number::combine(Reduction kind, const Number &other) const {
  if (kind == Reduction::Max || kind == Reduction::Min) {
    std::partial_ordering order = other.compare(*this);
    bool wins = kind == Reduction::Max ? order > 0 : order < 0;
    return wins || (isFloat() && std::isnan(other.real())) ? other : *this;
  }
  bool adds = kind != Reduction::Product;
  if (isFloat())
    return {type, adds ? real() + other.real() : real() * other.real()};
  return {type, adds ? bits + other.bits : bits * other.bits};
}

Number Numbers::operator[](int64_t index) const {
  uint64_t bits = 0;
  int64_t size = getElementBytes(type);
  std::memcpy(&bits, &data.bytes()[index * size], size);
  unsigned width = type.getIntOrFloatBitWidth();
  return {type, APInt(width, width == 1 ? bits != 0 : bits)};
}

ElementsAttr nn::makeNumbers(RankedTensorType type,
                             function_ref<Number(int64_t)> element) {
  int64_t size = getElementBytes(type.getElementType());
  return makeElements(type, [&](MutableArrayRef<char> data) {
    for (int64_t index : llvm::seq(type.getNumElements())) {
      uint64_t bits = element(index).bits.getZExtValue();
      std::memcpy(&data[index * size], &bits, size);
    }
  });
}

bool nn::isWorthFolding(Operation *op, ArrayRef<Attribute> operands) {
  int64_t most = kMaxComputedElements;
  for (auto [operand, data] : llvm::zip(op->getOperands(), operands)) {
    if (!data || !elementTypeOf(operand).isIntOrFloat())
      return false;
    most = std::max(most, typeOf(operand).getNumElements());
  }
  RankedTensorType result = typeOf(op->getResult(0));
  return result.getElementType().isIntOrFloat() && result.hasStaticShape() &&
         result.getNumElements() <= most;
}

Shape nn::getBroadcastStrides(ArrayRef<int64_t> shape, size_t rank) {
  Shape strides(rank - shape.size(), 0);
  for (auto [size, stride] : llvm::zip(shape, getStrides(shape)))
    strides.push_back(size == 1 ? 0 : stride);
  return strides;
}

int64_t nn::getOffset(int64_t index, ArrayRef<int64_t> shape,
                      ArrayRef<int64_t> strides) {
  int64_t offset = 0;
  for (auto [size, stride] : llvm::reverse(llvm::zip(shape, strides))) {
    offset += index % size * stride;
    index /= size;
  }
  return offset;
}
