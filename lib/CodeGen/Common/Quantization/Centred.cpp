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
  RankedTensorType type = typeOf(constant).clone(b.getIntegerType(bits));
  result.values = b.constant(
      type, makeElements(type, [&](MutableArrayRef<char> bytes) {
        char *next = bytes.data();
        forEachCentred(constant, [&](int64_t value, int64_t) {
          std::memcpy(std::exchange(next, next + bits / 8), &value, bits / 8);
        });
      }));
  return result;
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
