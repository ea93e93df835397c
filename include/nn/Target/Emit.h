// Writes out a module that has been through the whole pipeline. `name` prefixes
// all that the output declares.
#ifndef NN_TARGET_EMIT_H
#define NN_TARGET_EMIT_H

#include "mlir/IR/BuiltinOps.h"

namespace nn {

/// Where the weights go if they are too large for a linker, or if it is wanted.
struct WeightsFile {
  /// Without its folder.
  std::string name;
  bool isWanted = false;
  /// Set if the weights went here.
  std::optional<std::string> bytes;
  uint64_t checksum = 0;
};

mlir::LogicalResult emitObject(mlir::ModuleOp module, llvm::StringRef name,
                               llvm::raw_ostream &os,
                               WeightsFile *weights = nullptr);
mlir::LogicalResult emitSharedLibrary(mlir::ModuleOp module,
                                      llvm::StringRef name,
                                      llvm::raw_ostream &os,
                                      WeightsFile *weights = nullptr);
/// The LLVM IR that becomes the object.
mlir::LogicalResult emitLLVM(mlir::ModuleOp module, llvm::StringRef name,
                             llvm::raw_ostream &os);
mlir::LogicalResult emitHeader(mlir::ModuleOp module, llvm::StringRef name,
                               llvm::raw_ostream &os);

} // namespace nn

#endif // NN_TARGET_EMIT_H
