// Sliding windows and pools. Images are NHWC.

#ifndef NN_BUILDERS_WINDOWS_H
#define NN_BUILDERS_WINDOWS_H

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
/// The root of the mean of the squares.
mlir::Value poolNorms(GraphBuilder &b, mlir::Value image,
                      const PoolWindow &window, Activation activation);

/// Of each window that lies wholly inside the input. Each list has an entry for
/// each axis.
mlir::Value reduceWindows(GraphBuilder &b, mlir::Value input, Reduction kind,
                          llvm::ArrayRef<int64_t> window,
                          llvm::ArrayRef<int64_t> strides,
                          llvm::ArrayRef<int64_t> dilations);

} // namespace nn

#endif // NN_BUILDERS_WINDOWS_H
