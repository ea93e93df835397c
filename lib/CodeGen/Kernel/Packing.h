// The layouts in which kernels read weights.

#ifndef NN_CODEGEN_KERNEL_PACKING_H
#define NN_CODEGEN_KERNEL_PACKING_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn::kernel {

/// [images, groups, channels, KH, KW, depth], or the same with the output
/// channels last.
struct Filters {
  int getChannelAxis() const { return channelsAreLast ? 5 : 2; }
  int getDepthAxis() const { return channelsAreLast ? 4 : 5; }

  mlir::Value values;
  bool channelsAreLast = false;
};

/// With the attributes of the op that takes them.
struct PackedWeights {
  mlir::Value values;
  /// Empty unless the steps run through all taps.
  Shape window = {};
  int32_t offset = 0;
  bool hasSmallPairs = false, mayRound = false;
  /// Of bytes: each output channel's sum of its weights, with their offset.
  mlir::Value sums = nullptr;
};

/// For an input of i16 or of floats, which is read where it lies.
PackedWeights packByTap(GraphBuilder &b, const Filters &filters);
/// Of i8 constants, for an input of bytes.
PackedWeights packBytes(GraphBuilder &b, const Filters &filters,
                        int32_t offset);
/// Of float32 constants, which it rounds to `narrow`. Null if one overflows.
std::optional<PackedWeights>
packRounded(GraphBuilder &b, const Filters &filters, mlir::FloatType narrow);

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_PACKING_H
