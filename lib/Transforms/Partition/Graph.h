// The graph that partitioning starts from.

#ifndef NN_TRANSFORMS_PARTITION_GRAPH_H
#define NN_TRANSFORMS_PARTITION_GRAPH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace nn {

/// The model's function. Emits an error unless the module is a valid model.
mlir::FailureOr<llvm::SmallVector<mlir::func::FuncOp>>
findGraphs(mlir::ModuleOp module);

/// Erases unused ops, and gives each output an op of its own.
void normalizeGraph(mlir::Block &graph);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_GRAPH_H
