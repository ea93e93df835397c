#ifndef NN_COMPILER_PYTORCH_H
#define NN_COMPILER_PYTORCH_H

#include "mlir/IR/BuiltinOps.h"
#include "nn/Import/Common/ImportOptions.h"

namespace nn {

/// Has PyTorch's exporter write a .pt2 file as ONNX, and imports that. The
/// Python is the one beside this program, or else the one on PATH.
mlir::OwningOpRef<mlir::ModuleOp> importPyTorch(llvm::StringRef path,
                                                mlir::MLIRContext *context,
                                                const ImportOptions &options);

} // namespace nn

#endif // NN_COMPILER_PYTORCH_H
