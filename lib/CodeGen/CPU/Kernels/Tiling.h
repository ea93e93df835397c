// How a convolution's output is cut into register tiles.
#ifndef NN_CODEGEN_CPU_KERNELS_TILING_H
#define NN_CODEGEN_CPU_KERNELS_TILING_H

#include "CodeGen/Kernel/Window.h"
#include "TileProduct.h"

namespace nn::cpu {

using namespace kernel;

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
/// Each starts at a multiple of `unit`.
llvm::SmallVector<TileRun> planRow(const WindowAxis &columns, int64_t maxPixels,
                                   int64_t unit = 1);

/// The number of output channels in a tile that computes a `row` of pixels by
/// `channels` soonest.
int64_t chooseTileWidth(const TileProduct &product, Dim row, int64_t channels);

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_TILING_H
