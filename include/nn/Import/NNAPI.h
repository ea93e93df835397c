#ifndef NN_IMPORT_NNAPI_H
#define NN_IMPORT_NNAPI_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "nn/Import/Common/ImportOptions.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace nn {

/// Imports an .nnapi file, which libneuralnetworks.so writes, and which need
/// not outlive the module. Returns null after emitting an error.
///
/// Each op's location begins with the index of the main graph's operation that
/// it comes from. A model that wants fresh random numbers gets a last input of
/// its own, a uint64 seed.
mlir::OwningOpRef<mlir::ModuleOp> importNNAPI(llvm::MemoryBufferRef file,
                                              mlir::MLIRContext *context,
                                              const ImportOptions &options);

} // namespace nn

#endif // NN_IMPORT_NNAPI_H
