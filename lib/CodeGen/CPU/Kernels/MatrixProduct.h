// The inner loop of a product on AMX: up to two by two matrices of sums.

#ifndef NN_CODEGEN_CPU_KERNELS_MATRIXPRODUCT_H
#define NN_CODEGEN_CPU_KERNELS_MATRIXPRODUCT_H

#include "Kernel.h"
#include "TileProduct.h"

namespace nn::cpu {

class MatrixProduct {
public:
  /// The pixels and the channels of a tile, and of each of its matrices.
  static constexpr int64_t kTileSide = 32, kSide = 16;

  static bool suits(ConvOp op);

  /// Sets up the unit, which is this thread's until `release`.
  MatrixProduct(Kernel &kernel, const Multiplier &multiplier, ConvOp op);
  void release();

  /// Gives the sums, in rows of `kTileSide`. It reads `pixels` rows of inputs,
  /// rounded up to whole matrices, that lie `pitch` elements apart.
  mlir::Value multiply(const Address &inputs, int64_t pitch, int64_t pixels,
                       llvm::ArrayRef<Address> panels);

private:
  /// Each of `matrices` is a register's number.
  void call(llvm::StringRef intrinsic, llvm::ArrayRef<int64_t> matrices,
            mlir::Value memory = {}, int64_t pitchBytes = 0);

  Emitter &b;
  const Multiplier &multiplier;
  int64_t steps, stepsAtOnce;
  mlir::Value sums;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_MATRIXPRODUCT_H
