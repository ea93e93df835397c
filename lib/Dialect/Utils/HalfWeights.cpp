#include "nn/Dialect/Utils/HalfWeights.h"

#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;
using namespace nn;

/// Fewer save too little to be worth converting in each run.
constexpr int64_t kMinElements = 1024;

namespace {
/// The bits of a narrow float, and the number that they stand for.
struct Rounded {
  uint16_t bits;
  float value;
};
} // namespace

// APFloat would take seconds over a model's weights.
static Rounded round(float x, bool isBFloat) {
  if (!isBFloat) {
    auto half = static_cast<_Float16>(x);
    return {std::bit_cast<uint16_t>(half), static_cast<float>(half)};
  }
  auto bits = std::bit_cast<uint32_t>(x);
  bits = std::isnan(x) ? bits | 1 << 22 : bits + 0x7fff + (bits >> 16 & 1);
  return {static_cast<uint16_t>(bits >> 16),
          std::bit_cast<float>(bits & 0xffff0000)};
}

static bool holdsForAll(Value weights, bool isBFloat,
                        function_ref<bool(float, float)> holds) {
  ElementsAttr elements = getConstantElements(weights);
  if (!elements || !elementTypeOf(weights).isF32())
    return false;
  ConstantBytes data(elements);
  return llvm::all_of(llvm::seq(elements.getNumElements()), [&](int64_t i) {
    return holds(data.at<float>(i), round(data.at<float>(i), isBFloat).value);
  });
}

static Value convert(GraphBuilder &b, Value weights, FloatType element) {
  RankedTensorType type = typeOf(weights).clone(element);
  ConstantBytes data(getConstantElements(weights));
  bool isBFloat = element.isBF16();
  return b.constant(type, makeElements(type, [&](MutableArrayRef<char> bytes) {
                      for (int64_t i : llvm::seq(type.getNumElements())) {
                        uint16_t bits = round(data.at<float>(i), isBFloat).bits;
                        std::memcpy(&bytes[i * sizeof bits], &bits,
                                    sizeof bits);
                      }
                    }));
}

Value nn::roundConstant(GraphBuilder &b, Value weights, FloatType narrow) {
  bool fits = weights &&
              holdsForAll(weights, narrow.isBF16(), [](float x, float rounded) {
                return std::isinf(x) == std::isinf(rounded);
              });
  return fits ? convert(b, weights, narrow) : Value();
}

FloatType nn::findExactHalf(Value weights) {
  Builder b(weights.getContext());
  if (dimsOf(weights).product().getStatic() < kMinElements)
    return {};
  for (FloatType narrow : {b.getF16Type(), b.getBF16Type()})
    if (holdsForAll(weights, narrow.isBF16(), std::equal_to<>()))
      return narrow;
  return {};
}

Value nn::narrowExactly(GraphBuilder &b, Value weights) {
  FloatType narrow = weights ? findExactHalf(weights) : nullptr;
  return narrow ? convert(b, weights, narrow) : weights;
}
