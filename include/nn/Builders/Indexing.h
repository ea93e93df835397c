// Reading and writing at indices. Out of range, they read zero and write
// nothing.

#ifndef NN_BUILDERS_INDEXING_H
#define NN_BUILDERS_INDEXING_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// Integers of any type as int32 or int64, which `nn.gather` takes.
mlir::Value toIndices(GraphBuilder &b, mlir::Value integers);

mlir::Value isInRange(GraphBuilder &b, mlir::Value index, Dim size);

/// The row-major offset in `shape`, or -1 outside it. There is a coordinate for
/// each axis, and they broadcast against each other.
mlir::Value flattenCoordinates(GraphBuilder &b, mlir::ValueRange coordinates,
                               const Dims &shape);

/// Replaces `axis` by the axes of `indices`, whose first `batchAxes` are the
/// input's own.
mlir::Value take(GraphBuilder &b, mlir::Value input, mlir::Value indices,
                 int64_t axis, int64_t batchAxes = 0);

/// One element of `axis`, without that axis.
mlir::Value pickFromAxis(GraphBuilder &b, mlir::Value input, int64_t axis,
                         Dim index);

/// The last axis of `points`, which is static, holds coordinates on the input's
/// first axes.
mlir::Value gatherPoints(GraphBuilder &b, mlir::Value input,
                         mlir::Value points);

/// The reverse: `updates` has the shape that `gatherPoints` would give.
mlir::Value scatterPoints(GraphBuilder &b, mlir::Value input,
                          mlir::Value points, mlir::Value updates,
                          std::optional<Reduction> kind);

/// The int32 positions, ascending, at which a list of booleans is true.
mlir::Value findTrue(GraphBuilder &b, mlir::Value flags);

/// Reverses the first `lengths[i]` steps of each sequence `i`, and checks that
/// it has that many.
mlir::Value reverseSequences(GraphBuilder &b, mlir::Value input,
                             mlir::Value lengths, int64_t batchAxis,
                             int64_t timeAxis);

} // namespace nn

#endif // NN_BUILDERS_INDEXING_H
