// The two decisions of partitioning, as plain data: where each op runs, and how
// the ops form steps.
#ifndef NN_LIB_TRANSFORMS_PARTITIONING_H
#define NN_LIB_TRANSFORMS_PARTITIONING_H

#include "DeviceFile.h"

#include "nn/Dialect/Schedule.h"

namespace nn {

struct Place {
  /// An index into the devices. The CPU comes after the last.
  size_t device;
  std::string reason;
};
using Placement = llvm::DenseMap<mlir::Operation *, Place>;

/// Android's policy: each op goes to the device with the best figure for the
/// type of its first input, whatever its neighbours do. It fails after an error
/// for each custom op that no device takes.
mlir::FailureOr<Placement> placeEachOp(mlir::Block &graph,
                                       llvm::ArrayRef<Device> devices,
                                       Preference preference);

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

} // namespace nn

#endif // NN_LIB_TRANSFORMS_PARTITIONING_H
