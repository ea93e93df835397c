// What the ops on indices share. Each gives null once the builder has failed.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_INDICES_H
#define NN_IMPORT_ONNX_OPS_UTILS_INDICES_H

#include "Import/ONNX/Node.h"

namespace nn::onnx {

/// Checks that each index lies on an axis of `size`, and counts the negative
/// ones from its end.
mlir::Value resolveIndices(GraphBuilder &b, mlir::Value indices, Dim size);
/// The length of the last axis of `points`, which must be static and at most
/// `rank`.
mlir::FailureOr<int64_t> getPointDepth(Node &node, mlir::Value points,
                                       int64_t rank);
/// As `resolveIndices`, for each coordinate on the last axis of `points`.
mlir::Value resolvePoints(GraphBuilder &b, mlir::Value points,
                          const Dims &shape);
/// Checks that `indices` is no larger than `data`, except on `axis`.
mlir::LogicalResult checkFitsInside(Node &node, mlir::Value indices,
                                    mlir::Value data, int64_t axis);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_INDICES_H
