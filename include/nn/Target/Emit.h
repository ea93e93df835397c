// Writes out a module that has been through the whole pipeline. `name` prefixes
// all that the output declares.
#ifndef NN_TARGET_EMIT_H
#define NN_TARGET_EMIT_H

#include "mlir/IR/BuiltinOps.h"

namespace nn {

/// Takes the weights, which the module gives up, so that they are never held
/// twice.
struct WeightsOutput {
  /// Of the file that they go to if it is wanted, or they are too large for a
  /// linker. Without its folder.
  std::string name;
  bool isWanted = false;
  /// If not, `bytes` must follow what was emitted.
  bool isSeparate = false;
  std::string bytes = "";
  uint64_t checksum = 0;
};

mlir::LogicalResult emitObject(mlir::ModuleOp module, llvm::StringRef name,
                               llvm::raw_ostream &os,
                               WeightsOutput *weights = nullptr);
mlir::LogicalResult emitSharedLibrary(mlir::ModuleOp module,
                                      llvm::StringRef name,
                                      llvm::raw_ostream &os,
                                      WeightsOutput *weights,
                                      llvm::StringRef fileName);
/// The LLVM IR that becomes the object.
mlir::LogicalResult emitLLVM(mlir::ModuleOp module, llvm::StringRef name,
                             llvm::raw_ostream &os);
mlir::LogicalResult emitHeader(mlir::ModuleOp module, llvm::StringRef name,
                               llvm::raw_ostream &os);

} // namespace nn

#endif // NN_TARGET_EMIT_H
