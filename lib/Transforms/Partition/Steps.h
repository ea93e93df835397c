#ifndef NN_TRANSFORMS_PARTITION_STEPS_H
#define NN_TRANSFORMS_PARTITION_STEPS_H

#include "Placement.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nn {

struct Step {
  size_t device;
  llvm::SmallVector<mlir::Operation *> ops;
  /// Constants are not inputs.
  llvm::SmallVector<mlir::Value> inputs;
  llvm::SmallVector<mlir::Value> outputs;
};

/// The steps in the order in which they run. Each of the graph's results must
/// come from a placed op, and no two may be the same.
llvm::SmallVector<Step> formSteps(mlir::Block &graph,
                                  const Placement &placement);

/// Leaves only an `nn.step` for each, and outlines its ops as an `nn.region`.
void outlineSteps(mlir::func::FuncOp function, llvm::ArrayRef<Step> steps,
                  const Machine &machine);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_STEPS_H
