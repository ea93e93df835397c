// The module that an importer fills.

#ifndef NN_IMPORT_COMMON_MODULE_H
#define NN_IMPORT_COMMON_MODULE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "nn/Formats/KeptTensors.h"

namespace nn {

/// Makes a module with the model's function. That has no arguments and an empty
/// block, and `buildBody` gives it its ops and its type. Null if that fails.
///
/// The locations are unknown, so that the file's path cannot change what is
/// compiled.
mlir::OwningOpRef<mlir::ModuleOp> buildModule(
    mlir::MLIRContext *context,
    llvm::function_ref<mlir::LogicalResult(mlir::func::FuncOp)> buildBody);

mlir::LogicalResult checkNodeCount(int64_t count, mlir::Location location);

struct NodeResult {
  std::string node, tensor;
  mlir::Value value;
};

/// Makes those that depend on an input or a state outputs, from `position` on.
void keepTensors(mlir::func::FuncOp function, KeptTensors kept,
                 unsigned position, llvm::ArrayRef<NodeResult> results);

} // namespace nn

#endif // NN_IMPORT_COMMON_MODULE_H
