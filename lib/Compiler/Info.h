#ifndef NN_LIB_COMPILER_INFO_H
#define NN_LIB_COMPILER_INFO_H

#include "mlir/IR/BuiltinOps.h"

namespace nn {

/// Simplifies an imported model, and prints its inputs, outputs, state and ops.
mlir::LogicalResult printInfo(mlir::ModuleOp model, llvm::raw_ostream &os);

} // namespace nn

#endif // NN_LIB_COMPILER_INFO_H
