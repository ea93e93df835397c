#ifndef NN_TRANSFORMS_PARTITION_STEPS_H
#define NN_TRANSFORMS_PARTITION_STEPS_H

#include "Placement.h"

namespace nn {

struct Step;
/// In the order in which they run.
using Steps = std::vector<Step>;

struct Step {
  size_t device = 0;
  llvm::SmallVector<mlir::Operation *> ops;
  /// Constants are not inputs.
  llvm::SmallVector<mlir::Value> inputs = {};
  llvm::SmallVector<mlir::Value> outputs = {};
  /// It starts with the step before it.
  bool overlaps = false;
  /// Empty unless its one op is a branch or loop that the launcher steers.
  std::vector<Steps> blocks = {};
};

/// Each of the function's results must come from a placed op, and no two may be
/// the same.
Steps formSteps(const PlacedGraph &plan, const Machine &machine);

/// Leaves only an `nn.step` for each, and outlines its ops as an `nn.region`
/// before `entry`, unless an earlier plan has the same.
void outlineSteps(mlir::func::FuncOp function, mlir::func::FuncOp entry,
                  const Steps &steps, const Machine &machine);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_STEPS_H
