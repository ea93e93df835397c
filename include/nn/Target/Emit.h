// Writes out a module that has been through the whole pipeline. `name` prefixes
// all that the output declares.
#ifndef NN_TARGET_EMIT_H
#define NN_TARGET_EMIT_H

#include "mlir/IR/BuiltinOps.h"

namespace nn {

mlir::LogicalResult emitObject(mlir::ModuleOp module, llvm::StringRef name,
                               llvm::raw_ostream &os);
mlir::LogicalResult emitSharedLibrary(mlir::ModuleOp module,
                                      llvm::StringRef name,
                                      llvm::raw_ostream &os);
/// The LLVM IR that becomes the object.
mlir::LogicalResult emitLLVM(mlir::ModuleOp module, llvm::StringRef name,
                             llvm::raw_ostream &os);
mlir::LogicalResult emitHeader(mlir::ModuleOp module, llvm::StringRef name,
                               llvm::raw_ostream &os);

} // namespace nn

#endif // NN_TARGET_EMIT_H
