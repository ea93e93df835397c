#include "Centred.h"

#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

Centred::Centred(const Quantization &type)
    : min(type.min - *llvm::max_element(type.zeroPoints)),
      max(type.max - *llvm::min_element(type.zeroPoints)) {}

Centred Centred::ofConstant(GraphBuilder &b, Value constant,
                            unsigned leastBits) {
  Centred result(*Quantization::of(constant));
  result.min = result.max = 0;
  forEachCentred(constant, [&](int64_t value, int64_t) {
    result.min = std::min(result.min, value);
    result.max = std::max(result.max, value);
  });
  unsigned bits = leastBits;
  while (!llvm::isIntN(bits, result.min) || !llvm::isIntN(bits, result.max))
    bits *= 2;
  result.values = wrapConstant(b, constant, b.getIntegerType(bits));
  return result;
}

Value Centred::wrapConstant(GraphBuilder &b, Value constant, Type element) {
  RankedTensorType type = typeOf(constant).clone(element);
  int64_t size = getElementBytes(element);
  return b.constant(type, makeElements(type, [&](MutableArrayRef<char> bytes) {
                      char *next = bytes.data();
                      forEachCentred(constant, [&](int64_t value, int64_t) {
                        std::memcpy(std::exchange(next, next + size), &value,
                                    size);
                      });
                    }));
}

Holding::Holding(const Quantization &type, bool signedBytes) {
  Builder b(type.storage.getContext());
  // Stored bytes may lie outside a narrow range.
  int64_t least = type.storage.getWidth() == 8
                      ? Quantization::storedAs(type.storage).min
                      : type.min;
  if (type.max - least > UINT8_MAX) {
    element = Centred(type).getElementType(b);
    return;
  }
  element = signedBytes ? b.getI8Type() : b.getIntegerType(8, false);
  zero = type.getZeroPoint() - least + (signedBytes ? INT8_MIN : 0);
}

Value Scaled::evaluate(GraphBuilder &b, double divisor) const {
  if (b.hasFailed())
    return {};
  Value real = elementTypeOf(values).isF32()
                   ? values
                   : b.makeAs<CastOp>(b.getF32Type(), values);
  // Multiplying by a denormal is slow, and gives as good as zero.
  auto factors = llvm::map_to_vector(scales, [&](double scale) {
    float factor =
        std::min<double>(scale / divisor, std::numeric_limits<float>::max());
    return std::isnormal(factor) ? factor : 0;
  });
  if (!llvm::all_equal(factors))
    return b.make<MulOp>(real, b.floats(factors.size(), factors));
  return factors.empty() || factors[0] == 1
             ? real
             : b.make<MulOp>(real, b.scalar(factors[0]));
}
