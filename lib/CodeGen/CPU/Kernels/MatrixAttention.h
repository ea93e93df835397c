// Attention's two products on a matrix unit, for one block of keys. Queries are
// the channels of both, and so each matrix here has rows of `width` words.

#ifndef NN_CODEGEN_CPU_KERNELS_MATRIXATTENTION_H
#define NN_CODEGEN_CPU_KERNELS_MATRIXATTENTION_H

#include "Attention.h"
#include "MatrixProduct.h"

namespace nn::cpu {

class MatrixAttention {
public:
  using Value = mlir::Value;

  /// `capacity` is whole tiles of keys, and `width` at most one of queries.
  MatrixAttention(Kernel &kernel, Head &head, const Multiplier &multiplier,
                  int64_t capacity, int64_t width);
  void release() { matrices.release(); }

  /// Copies the block's keys and values, as the unit takes them.
  void moveTo(const Index &firstKey, const Index &count);
  /// Calls `onKeys` with each range of keys whose scores are written.
  void score(Value queries, Value scores,
             llvm::function_ref<void(const Index &, const Index &)> onKeys);
  /// Adds the weighted values to `sums`.
  void mix(Value weights, Value sums);

private:
  void copyKeys(const Index &firstKey);
  void copyValues(const Index &firstKey);
  void add(const MatrixProduct::Rows &inputs, Value weights, const Index &pass);

  Emitter &b;
  Head &head;
  MatrixProduct matrices;
  int64_t width, keyPitch, valuePitch;
  /// The values are transposed.
  Value keys, values;
  Index count, tiles;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_MATRIXATTENTION_H
