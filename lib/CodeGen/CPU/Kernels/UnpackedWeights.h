// Weights that the multiplier does not take as they are packed. Where many
// pixels use them, a thread converts each block once, and not in each tile.

#ifndef NN_CODEGEN_CPU_KERNELS_UNPACKEDWEIGHTS_H
#define NN_CODEGEN_CPU_KERNELS_UNPACKEDWEIGHTS_H

#include "Kernel.h"
#include "TileProduct.h"

namespace nn::cpu {

class UnpackedWeights {
public:
  /// It has room for `blocks` of `steps` of the packing, by `vectors`.
  UnpackedWeights(Kernel &kernel, TileProduct &packed, int64_t step,
                  int64_t blocks, int64_t steps, int64_t vectors);

  /// Puts the block with this `number` in its `slot`, unless it is there.
  void moveTo(const Index &slot, const Index &number,
              llvm::ArrayRef<Address> vectors);
  /// Sets the operands' weights, from a step of the packing on.
  void locate(TileProduct::Operands &operands, const Index &firstStep);
  /// What a multiplier that moves signs adds to each sum of a vector.
  mlir::Value getExcess(int64_t vector);

  /// It takes them.
  TileProduct product;

private:
  void convert(llvm::ArrayRef<Address> vectors);
  void splitSigns(llvm::ArrayRef<Address> vectors);

  Kernel &kernel;
  Emitter &b;
  TileProduct &packed;
  mlir::Type element;
  int64_t step, steps, vectorSize, blockSize, excessSize;
  mlir::Value memory, tags, excess;
  Index slot;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_UNPACKEDWEIGHTS_H
