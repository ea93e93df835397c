#ifndef NN_CODEGEN_CPU_EMIT_EMITCONTROLFLOW_H
#define NN_CODEGEN_CPU_EMIT_EMITCONTROLFLOW_H

#include "RegionFunction.h"

namespace nn::cpu {

/// Emits an `nn.if` or `nn.loop`. `emitBlock` emits all but a block's yield.
void emitControlFlow(RegionFunction &f, mlir::Operation *op,
                     llvm::function_ref<void(mlir::Block &)> emitBlock);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_EMIT_EMITCONTROLFLOW_H
