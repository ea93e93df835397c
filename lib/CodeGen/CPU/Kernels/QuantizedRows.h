// Some rows of floats, quantised to signed bytes with a scale for each block.

#ifndef NN_CODEGEN_CPU_KERNELS_QUANTIZEDROWS_H
#define NN_CODEGEN_CPU_KERNELS_QUANTIZEDROWS_H

#include "Kernel.h"

namespace nn::cpu {

class QuantizedRows {
public:
  using Value = mlir::Value;

  /// With a `zeroPoint`, a block's correction is the i32 that it adds to a sum
  /// of products with codes. Without, it is the sum of its real numbers.
  QuantizedRows(Kernel &kernel, int64_t capacity, int64_t depth,
                int64_t blockSize, std::optional<int> zeroPoint);

  /// Takes `count` rows of `input` from `first` on, unless it has them.
  void moveTo(Value input, const Index &first, const Index &count);

  // Each gives the same in all lanes. `row` counts from the first.
  /// These are `step` fours past `first`, a multiple of 16.
  Value getFourBytes(const Index &row, const Index &first, int64_t step);
  Value getScale(const Index &row, const Index &block);
  Value getCorrection(const Index &row, const Index &block);

private:
  void quantize(Value input, const Index &source, const Index &block);

  Kernel &kernel;
  Emitter &b;
  int64_t depth, blockSize, blocks;
  std::optional<int> zeroPoint;
  Value bytes, scales, corrections, tag;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_QUANTIZEDROWS_H
