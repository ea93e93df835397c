// Reshaping, reordering, cutting and repeating tensors.
//
// Like the builder's methods, the functions of all headers in this folder give
// null once it has failed. The caller checks axes and ranks.

#ifndef NN_BUILDERS_MOVEMENT_H
#define NN_BUILDERS_MOVEMENT_H

#include "nn/Builders/Shapes.h"

namespace nn {

mlir::Value insertAxis(GraphBuilder &b, mlir::Value input, int64_t axis);
/// Without `axis`, whose size must be 1.
mlir::Value removeAxis(GraphBuilder &b, mlir::Value input, int64_t axis);
/// As one axis.
mlir::Value flatten(GraphBuilder &b, mlir::Value input);

/// Moves one axis, and keeps the order of the others.
mlir::Value withAxisMoved(GraphBuilder &b, mlir::Value input, int64_t from,
                          int64_t to);
/// [N, C, ...] as [N, ..., C], and back.
mlir::Value moveChannelsLast(GraphBuilder &b, mlir::Value tensor);
mlir::Value moveChannelsFirst(GraphBuilder &b, mlir::Value tensor);

mlir::Value sliceAxis(GraphBuilder &b, mlir::Value input, int64_t axis,
                      Dim start, Dim size, Dim stride = 1);
mlir::Value reverseAxis(GraphBuilder &b, mlir::Value input, int64_t axis);
/// Consecutive parts of `axis`, of these lengths.
llvm::SmallVector<mlir::Value> splitAxis(GraphBuilder &b, mlir::Value input,
                                         int64_t axis, const Dims &lengths);

/// Repeats each axis as often as `multiples` says. None may be negative.
mlir::Value tile(GraphBuilder &b, mlir::Value input, const Dims &multiples);
/// `value` throughout `shape`, with the elements of `other`.
mlir::Value fillLike(GraphBuilder &b, mlir::Value other, const Dims &shape,
                     double value);

/// A negative amount cuts elements off. A null `filler` is zero.
mlir::Value padOrCrop(GraphBuilder &b, mlir::Value input, const Dims &low,
                      const Dims &high, mlir::Value filler);

/// Puts `factor - 1` of the scalar `filler` between neighbours.
mlir::Value dilate(GraphBuilder &b, mlir::Value input,
                   llvm::ArrayRef<int64_t> factors, mlir::Value filler);

} // namespace nn

#endif // NN_BUILDERS_MOVEMENT_H
