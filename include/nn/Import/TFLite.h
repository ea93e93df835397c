#ifndef NN_IMPORT_TFLITE_H
#define NN_IMPORT_TFLITE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "nn/Import/Common/ImportOptions.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace nn {

/// Imports an entry point of a .tflite file, which need not outlive the module.
/// The buffer's identifier is its path, for weights that lie in other files.
/// Returns null after emitting an error for each node that it cannot import.
mlir::OwningOpRef<mlir::ModuleOp> importTFLite(llvm::MemoryBufferRef file,
                                               mlir::MLIRContext *context,
                                               const ImportOptions &options);

/// Their keys, in the file's order.
mlir::FailureOr<std::vector<std::string>>
listSignatures(llvm::MemoryBufferRef file, mlir::MLIRContext *context);

/// Prints the ops that can be imported, as a Markdown table.
void printTFLiteOps(llvm::raw_ostream &out);

} // namespace nn

#endif // NN_IMPORT_TFLITE_H
