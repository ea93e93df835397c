#include "Bytes.h"

#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

static Value getWidenedBytes(Value wide) {
  auto cast = wide.getDefiningOp<CastOp>();
  return cast && elementTypeOf(cast.getInput()).isInteger(8) ? cast.getInput()
                                                             : Value();
}

static std::optional<int64_t> getKnownScalar(Value tensor) {
  std::optional<Dims> known =
      dimsOf(tensor).product() == 1 ? getKnownElements(tensor) : std::nullopt;
  if (!known || !known->isStatic())
    return std::nullopt;
  return known->front().getStatic();
}

/// The zero point must be one of the bytes' values, since it fills the padding.
static std::optional<ShiftedBytes> findDifference(GraphBuilder &b, Value wide) {
  auto withZero = [&](Value bytes,
                      int64_t zero) -> std::optional<ShiftedBytes> {
    if (elementTypeOf(bytes).isUnsignedInteger() ? !llvm::isUInt<8>(zero)
                                                 : !llvm::isInt<8>(zero))
      return std::nullopt;
    return ShiftedBytes{bytes, b.integers(b.getI32Type(), {}, zero)};
  };
  if (Value bytes = getWidenedBytes(wide))
    return withZero(bytes, 0);
  Operation *op = wide.getDefiningOp();
  if (!isa_and_present<AddOp, SubOp>(op) ||
      cast<ActivationOp>(op).getActivation() != Activation::None)
    return std::nullopt;
  Value bytes = getWidenedBytes(op->getOperand(0)), term = op->getOperand(1);
  if (!bytes || dimsOf(bytes) != dimsOf(wide) || dimsOf(term).product() != 1)
    return std::nullopt;
  if (std::optional<int64_t> known = getKnownScalar(term))
    return withZero(bytes, isa<SubOp>(op) ? *known : -*known);
  Value zero = getWidenedBytes(term);
  if (!isa<SubOp>(op) || !zero || elementTypeOf(zero) != elementTypeOf(bytes))
    return std::nullopt;
  return ShiftedBytes{bytes, b.convert(b.reshape(zero, {}), b.getI32Type())};
}

std::optional<ShiftedBytes> ShiftedBytes::find(GraphBuilder &b, Value centred,
                                               bool signedBytes) {
  if (!elementTypeOf(centred).isInteger(16))
    return std::nullopt;
  Type element = signedBytes ? b.getI8Type() : b.getIntegerType(8, false);
  if (Operation *op = centred.getDefiningOp();
      op && op->hasTrait<Rearranges>() && op->getNumOperands() == 1) {
    std::optional<ShiftedBytes> found = find(b, op->getOperand(0), signedBytes);
    if (found)
      found->bytes = clone(b, op, typeOf(centred).clone(element), found->bytes)
                         ->getResult(0);
    return found;
  }
  std::optional<ShiftedBytes> found = findDifference(b, centred);
  if (!found || elementTypeOf(found->bytes) == element)
    return found;
  int64_t shift = signedBytes ? INT8_MIN : -INT8_MIN;
  auto move = [&](Value x) {
    return b.make<AddOp>(x, b.integers(elementTypeOf(x), {}, shift));
  };
  return ShiftedBytes{move(b.convert(found->bytes, element)),
                      move(found->zero)};
}

std::optional<int32_t> ShiftedBytes::getKnownZero() const {
  return getKnownScalar(zero);
}

std::optional<ByteWeights> ByteWeights::find(GraphBuilder &b, Value weights) {
  ElementsAttr elements = getConstantElements(weights);
  if (!elements)
    return std::nullopt;
  if (elementTypeOf(weights).isInteger(8))
    return ByteWeights{weights};
  ConstantBytes data(elements);
  int32_t least = 0, most = 0;
  for (int64_t i : llvm::seq(elements.getNumElements())) {
    least = std::min<int32_t>(least, data.at<int16_t>(i));
    most = std::max<int32_t>(most, data.at<int16_t>(i));
  }
  if (most - least > UINT8_MAX)
    return std::nullopt;
  int32_t offset = std::clamp(0, most - INT8_MAX, least - INT8_MIN);
  RankedTensorType type = typeOf(weights).clone(b.getI8Type());
  auto fill = [&](MutableArrayRef<char> bytes) {
    for (auto [i, byte] : llvm::enumerate(bytes))
      byte = static_cast<char>(data.at<int16_t>(i) - offset);
  };
  return ByteWeights{b.constant(type, makeElements(type, fill)), offset};
}
