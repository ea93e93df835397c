// Loop nests for linalg.generic. The last axis is vectorised, with one narrower
// vector for what remains, and the first axes are the work items.
#ifndef NN_CODEGEN_CPU_KERNELS_LOOPNEST_H
#define NN_CODEGEN_CPU_KERNELS_LOOPNEST_H

#include "Kernel.h"

namespace nn::cpu {

struct Loop {
  unsigned axis;
  Dim size;
};
using Loops = llvm::SmallVector<Loop>;
using VectorBody = llvm::function_ref<void(const Position &, int64_t lanes)>;

/// Without those of size 1.
Loops getLoops(mlir::linalg::GenericOp generic, mlir::utils::IteratorType type);
Dim countOperations(mlir::linalg::GenericOp generic);
/// Calls `body` for vectors of up to `lanes` along the last of `loops`. Returns
/// the number of work items.
Dim emitParallelLoops(Kernel &kernel, Loops loops, int64_t rank, int64_t lanes,
                      int64_t elementsPerItem, VectorBody body);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_LOOPNEST_H
