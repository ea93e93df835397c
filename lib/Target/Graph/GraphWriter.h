// Writes the nn_graph of nn/Runtime/graph.h.

#ifndef NN_TARGET_GRAPH_GRAPHWRITER_H
#define NN_TARGET_GRAPH_GRAPHWRITER_H

#include "nn/Devices/Backend.h"

namespace nn {

Payload writeGraph(RegionOp region);

/// The ops may lie in several blocks. What they read of other ops becomes an
/// input, and what others read of them an output.
Question writeGraphQuestion(llvm::ArrayRef<mlir::Operation *> ops);

} // namespace nn

#endif // NN_TARGET_GRAPH_GRAPHWRITER_H
