#include "Packing.h"

#include "Window.h"

#include "nn/Dialect/Utils/Constants.h"
#include "nn/Dialect/Utils/HalfWeights.h"

using namespace mlir;
using namespace nn;
using namespace nn::kernel;

static Value pack(GraphBuilder &b, const Filters &filters, int64_t step) {
  if (b.hasFailed())
    return {};
  Shape pieces(6, 0);
  Dims shape = dimsOf(filters.values), padding(6, 0), split;
  pieces[filters.getChannelAxis()] = kPanelWidth;
  pieces[filters.getDepthAxis()] = step;
  for (auto [size, piece, extra] : llvm::zip(shape, pieces, padding)) {
    if (piece == 0) {
      split.push_back(size);
      continue;
    }
    extra = ceilDiv(size, piece) * piece - size;
    split.append({ceilDiv(size, piece), piece});
  }
  return b.transpose(
      b.reshape(b.padWithZeros(filters.values, Shape(6, 0), padding), split),
      filters.channelsAreLast ? Shape{0, 1, 6, 2, 3, 4, 7, 5}
                              : Shape{0, 1, 2, 4, 5, 6, 3, 7});
}

PackedWeights nn::kernel::packByTap(GraphBuilder &b, const Filters &filters) {
  if (b.hasFailed())
    return {};
  return {pack(b, filters, elementTypeOf(filters.values).isFloat() ? 1 : 2)};
}

static PackedWeights packWindow(GraphBuilder &b, Filters filters,
                                int64_t step) {
  Shape shape(shapeOf(filters.values));
  MutableArrayRef<int64_t> taps(&shape[filters.getDepthAxis() - 2], 2);
  Shape window(taps);
  shape[filters.getDepthAxis()] *= countElements(window);
  llvm::fill(taps, 1);
  filters.values = b.reshape(filters.values, shape);
  return {pack(b, filters, step), window};
}

PackedWeights nn::kernel::packBytes(GraphBuilder &b, const Filters &filters,
                                    int32_t offset) {
  constexpr int64_t step = 4;
  PackedWeights packed = packWindow(b, filters, step);
  ArrayRef<int64_t> shape = shapeOf(filters.values);
  int64_t groups = shape[1], channels = shape[filters.getChannelAxis()];
  int64_t depth = countElements(shape) / groups / channels;
  packed.offset = offset;
  // The builder does not fold what grows much, such as a filter padded to a
  // transposed convolution's stride.
  ElementsAttr constant = getConstantElements(filters.values);
  if (!constant) {
    Type wide = b.getI32Type();
    Value sums = b.make<ReduceOp>(
        b.convert(filters.values, wide), Reduction::Sum,
        filters.channelsAreLast ? Shape{2, 3, 4} : Shape{3, 4, 5});
    packed.sums = b.make<AddOp>(b.reshape(sums, {groups * channels}),
                                b.integers(wide, 1, {depth * offset}));
    return packed;
  }
  int64_t inner = filters.channelsAreLast ? channels : 1;
  ConstantBytes data(constant);
  Shape sums(groups * channels, depth * offset);
  packed.hasSmallPairs = true;
  for (auto [channel, sum] : llvm::enumerate(sums)) {
    int64_t first = channel / inner * inner * depth + channel % inner;
    for (int64_t k = 0; k < depth; k += 2) {
      auto even = data.at<int8_t>(first + k * inner);
      int odd = k + 1 < depth ? data.at<int8_t>(first + (k + 1) * inner) : 0;
      sum += even + odd;
      // With opposite signs, neither product alone can saturate.
      packed.hasSmallPairs &= std::abs(even + odd) * UINT8_MAX <= INT16_MAX;
    }
  }
  packed.sums = b.integers(b.getI32Type(), std::ssize(sums), sums);
  return packed;
}

std::optional<PackedWeights> nn::kernel::packRounded(GraphBuilder &b,
                                                     const Filters &filters,
                                                     FloatType narrow) {
  PackedWeights packed = packWindow(b, filters, narrow.isBF16() ? 2 : 1);
  packed.values = roundConstant(b, packed.values, narrow);
  packed.mayRound = true;
  return packed.values ? std::optional(packed) : std::nullopt;
}
