// Layers that several source formats have, on the terms of Decompose.h. Images
// are NHWC.
#ifndef NN_BUILDERS_LAYERS_H
#define NN_BUILDERS_LAYERS_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// What SAME padding puts before and after an axis, for a window of `extent`.
Dims getSameMargins(Dim length, int64_t extent, int64_t stride);
/// Ops take only static padding, so this applies any other to `image` itself.
/// Gives what is left for the op. A null `filler` is zero.
Shape padIfDynamic(GraphBuilder &b, mlir::Value &image, const Dims &margins,
                   mlir::Value filler = {});

struct PoolWindow {
  /// A height and a width.
  std::array<int64_t, 2> size, strides;
  /// Above, below, left and right. What lies there does not count.
  Dims margins;
};

mlir::Value poolMaxima(GraphBuilder &b, mlir::Value image,
                       const PoolWindow &window, Activation activation);
mlir::Value poolAverages(GraphBuilder &b, mlir::Value image,
                         const PoolWindow &window, Activation activation);

// Blocks of pixels, which must divide what they are cut from.

mlir::Value moveDepthToSpace(GraphBuilder &b, mlir::Value image, int64_t block);
mlir::Value moveSpaceToDepth(GraphBuilder &b, mlir::Value image, int64_t block);
/// `block` has a size for each of the axes that follow the batch, or for fewer.
mlir::Value moveSpaceToBatch(GraphBuilder &b, mlir::Value input,
                             llvm::ArrayRef<int64_t> block);
mlir::Value moveBatchToSpace(GraphBuilder &b, mlir::Value input,
                             llvm::ArrayRef<int64_t> block);

/// The Euclidean length along `axis`, but at least 1e-6.
mlir::Value getNorm(GraphBuilder &b, mlir::Value input, int64_t axis);
/// `x / (bias + alpha * s) ^ beta`, where `s` sums the squares within `radius`.
mlir::Value normalizeResponse(GraphBuilder &b, mlir::Value input, int64_t axis,
                              int64_t radius, mlir::Value bias,
                              mlir::Value alpha, mlir::Value beta);

/// Signed integers times one scale, or one for each index along `axis`. A
/// constant becomes a quantised one, so that products with it stay exact.
mlir::Value scaleIntegers(GraphBuilder &b, mlir::Value integers,
                          llvm::ArrayRef<double> scales, int64_t axis);

/// To the nearest float32 whose low half is zero, with ties to even.
mlir::Value roundToBFloat16(GraphBuilder &b, mlir::Value input);

/// Python's negative indices.
inline Dim countFromEnd(Dim index, Dim length) {
  return index + lessFlag(index, 0) * length;
}
/// The first element and the number of elements of `begin:end:stride`.
std::pair<Dim, Dim> resolveRange(std::optional<Dim> begin,
                                 std::optional<Dim> end, Dim stride,
                                 Dim length);

} // namespace nn

#endif // NN_BUILDERS_LAYERS_H
