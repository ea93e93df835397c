// The instructions of a product on AMX: up to two by two matrices of sums.

#ifndef NN_CODEGEN_CPU_KERNELS_MATRIXPRODUCT_H
#define NN_CODEGEN_CPU_KERNELS_MATRIXPRODUCT_H

#include "TileProduct.h"

namespace nn::cpu {

/// The pixels and the channels of a tile, and of each of its matrices.
inline constexpr int64_t kTileSide = 32, kMatrixSide = 16;
/// The steps, of four bytes each, that one instruction can take.
inline constexpr int64_t kMaxPassSteps = 16;

class MatrixProduct {
public:
  struct Rows {
    Address first;
    /// In elements.
    int64_t pitch;
  };

  /// Sets up the unit to take that many steps at once. It is this thread's
  /// until `release`.
  MatrixProduct(Emitter &b, const Multiplier &multiplier, int64_t steps);
  void release();

  /// What follows reads and writes this much of a tile, rounded up to whole
  /// matrices.
  void resize(const Index &pixels, const Index &channels);
  void clear();
  void load(const Rows &sums);
  void store(const Rows &sums);
  /// Adds the products of one pass. `weights` has each half of the channels.
  void add(const Rows &inputs, const std::array<Rows, 2> &weights);

private:
  void forEachSum(llvm::function_ref<void(int64_t, int64_t)> body);
  void moveSums(llvm::StringRef intrinsic, const Rows &sums);
  void move(llvm::StringRef intrinsic, int64_t matrix, mlir::Type element,
            const Rows &rows, const Index &offset);
  /// Each of `matrices` is a register's number.
  void call(llvm::StringRef intrinsic, llvm::ArrayRef<int64_t> matrices,
            mlir::ValueRange others = {});

  Emitter &b;
  const Multiplier &multiplier;
  mlir::Value isTall, isWide;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_MATRIXPRODUCT_H
