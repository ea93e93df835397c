// How a convolution's output is cut into register tiles.
#ifndef NN_LIB_CODEGEN_CPU_TILING_H
#define NN_LIB_CODEGEN_CPU_TILING_H

#include "nn/CodeGen/CPU/Isa.h"
#include "nn/Dialect/IR/Tensors.h"

namespace nn::cpu {

/// Packed weights lie in panels of this many output channels. It suits every
/// instruction set, since a tile may take part of a panel, or several.
inline constexpr int64_t kPanelWidth = 16;

/// A window that slides along one axis of an image.
struct WindowAxis {
  Dim inputSize;
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padBefore = 0;
  int64_t padAfter = 0;

  /// The rows (0) or the columns (1) of an op with NHWC `input`.
  template <typename Op>
  static WindowAxis of(Op op, int axis, int64_t taps) {
    return {dimsOf(op.getInput())[1 + axis], taps,
            op.getStrides()[axis],           op.getDilations()[axis],
            op.getPadding()[2 * axis],       op.getPadding()[2 * axis + 1]};
  }

  int64_t getExtent() const { return (taps - 1) * dilation + 1; }
  Dim getOutputSize() const {
    return floorDiv(inputSize + padBefore + padAfter - getExtent(), stride) + 1;
  }
  bool isPadded() const { return padBefore || padAfter; }
  bool isPointwise() const { return taps == 1 && stride == 1 && !isPadded(); }
};

/// Neighbouring taps that lie inside the image for the same pixels of a tile.
struct TapGroup {
  int64_t firstTap, endTap;
  int64_t firstPixel, endPixel;
  bool operator==(const TapGroup &) const = default;
};

/// Neighbouring tiles of a row that share their code. Padding is never read:
/// tiles at the edges leave out the taps that would read it.
struct TileRun {
  int64_t start;
  int64_t tiles;
  int64_t pixels;
  llvm::SmallVector<TapGroup> taps;
};

/// Cuts a static row into tiles of nearly equal size, of at most `maxPixels`.
llvm::SmallVector<TileRun> planRow(const WindowAxis &columns,
                                   int64_t maxPixels);

/// How many sums fill a register.
inline int64_t getLanes(const Isa &isa, mlir::Type sum) {
  return isa.lanes * sizeof(float) / getElementBytes(sum);
}

/// How many pixels of `channels` channels fit in the registers.
int64_t getMaxTilePixels(const Isa &isa, mlir::Type sum, int64_t channels);

/// The number of output channels in a tile that computes rows of `pixels` by
/// `channels` soonest.
int64_t chooseTileWidth(const Isa &isa, mlir::Type sum, int64_t pixels,
                        int64_t channels);

} // namespace nn::cpu

#endif // NN_LIB_CODEGEN_CPU_TILING_H
