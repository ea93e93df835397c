#ifndef NN_TRANSFORMS_PARTITION_COSTMODEL_H
#define NN_TRANSFORMS_PARTITION_COSTMODEL_H

#include "Legality.h"
#include "Transforms/Partition/Search/CostGraph.h"

namespace nn {

/// The ops of a block that are placed, without those inside them.
llvm::SmallVector<mlir::Operation *> getPlacedOps(mlir::Block &graph);

/// What the device file's figures predict for those: time, or energy under
/// `Preference::LowPower`.
CostGraph buildCostGraph(mlir::Block &graph, const Legality &legality,
                         const Machine &machine, Preference preference);

/// What the op takes on a device that has figures for it, as a multiple of what
/// it takes on the CPU.
double getRatio(mlir::Operation *op, const Device &device,
                Preference preference);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_COSTMODEL_H
