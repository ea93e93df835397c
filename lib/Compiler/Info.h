#ifndef NN_LIB_COMPILER_INFO_H
#define NN_LIB_COMPILER_INFO_H

#include "mlir/IR/BuiltinOps.h"
#include "nn/Compiler/Pipeline.h"

namespace nn {

/// Simplifies an imported model, and prints its inputs, outputs, state and ops.
mlir::LogicalResult printInfo(mlir::ModuleOp model, const PortOptions &ports,
                              llvm::raw_ostream &os);

} // namespace nn

#endif // NN_LIB_COMPILER_INFO_H
