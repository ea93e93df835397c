// Partitioning inside branches and loops. The launcher then steers them, and it
// only copies tensors: it knows no symbol and holds no constant.

#ifndef NN_TRANSFORMS_PARTITION_BLOCKS_H
#define NN_TRANSFORMS_PARTITION_BLOCKS_H

#include "Placement.h"

namespace nn {

/// Leaves to the CPU all that is in a branch or loop that cannot be steered.
void restrictBlocks(mlir::Block &graph, Legality &legality);

/// Has the CPU copy each value that the launcher could not pass on as it is.
void copyPassedValues(PlacedGraph &plan, const Machine &machine);

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_BLOCKS_H
