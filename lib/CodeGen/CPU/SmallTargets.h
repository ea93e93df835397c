// What the targets with 32-bit pointers need around the lowering to LLVM.
#ifndef NN_CODEGEN_CPU_SMALLTARGETS_H
#define NN_CODEGEN_CPU_SMALLTARGETS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/CodeGen/CPU/Isa.h"

namespace nn::cpu {

void prepareForSmallTarget(mlir::func::FuncOp function, const Isa &isa);
/// For a function whose body is in the LLVM dialect. Gives the instruction set
/// to compile it for.
const Isa *finishForSmallTarget(mlir::Operation *function, const Isa *isa);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_SMALLTARGETS_H
