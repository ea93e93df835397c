// Where each op may run.

#ifndef NN_TRANSFORMS_PARTITION_LEGALITY_H
#define NN_TRANSFORMS_PARTITION_LEGALITY_H

#include "nn/Devices/DeviceFile.h"
#include "llvm/ADT/MapVector.h"

namespace nn {

/// For each device and then the CPU: why it cannot run an op, or else nothing.
using Refusals = llvm::SmallVector<std::string, 2>;

/// For each op that is placed, in the graph's order. Those in a branch or loop
/// follow it.
using Legality = llvm::MapVector<mlir::Operation *, Refusals>;

/// It fails after an error for each custom op that no device takes.
mlir::FailureOr<Legality> analyzeLegality(mlir::Block &graph,
                                          llvm::ArrayRef<Device> devices);

/// Leaves the CPU only the checks. It fails after an error for an op that then
/// has no place.
mlir::LogicalResult excludeCpu(Legality &legality, const Machine &machine);

/// Each constraint is NODE=DEVICE.
mlir::LogicalResult applyPins(llvm::ArrayRef<std::string> pins,
                              llvm::ArrayRef<std::string> keptOff,
                              llvm::MutableArrayRef<Legality> entries,
                              const Machine &machine, mlir::Location loc);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_LEGALITY_H
