// Winograd's minimal filtering, for 3x3 float convolutions.
//
// A square of the input and the filter are both evaluated, as polynomials, at
// 0, at pairs of opposite points and at infinity, in that order. The products
// of those values give the output with up to a quarter of the multiplications.
#ifndef NN_CODEGEN_KERNEL_WINOGRAD_H
#define NN_CODEGEN_KERNEL_WINOGRAD_H

#include "Window.h"

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn::kernel {

/// The positive one of each pair, for squares of `tile` output pixels a side.
llvm::ArrayRef<double> getWinogradPoints(int64_t tile);

/// The side of the squares that is fastest, or 0 if a plain convolution is.
int64_t chooseWinogradTile(const WindowAxis &rows, const WindowAxis &columns,
                           Dim images, mlir::Value filter);

/// How many of the squares are transformed at a time, so that the memory for
/// them does not grow with the image.
Dim chooseWinogradStrip(Dim squares, int64_t tile, mlir::Value filter);

/// The transformed filter, packed for `nnkernel.conv` with a group for each
/// place.
mlir::Value packWinogradFilter(GraphBuilder &b, mlir::Value filter,
                               int64_t tile);

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_WINOGRAD_H
