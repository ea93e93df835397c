#include "Tiling.h"

using namespace llvm;
using namespace nn::cpu;

static SmallVector<TapGroup> groupTaps(const WindowAxis &axis, int64_t start,
                                       int64_t pixels) {
  int64_t origin = start * axis.stride - axis.padBefore;
  if (origin >= 0 && origin + (pixels - 1) * axis.stride + axis.getExtent() <=
                         axis.inputSize.getStatic())
    return {{0, axis.taps, 0, pixels}};

  SmallVector<TapGroup> groups;
  for (int64_t tap = 0; tap < axis.taps; ++tap) {
    auto pixelsBefore = [&](int64_t column) {
      return std::clamp<int64_t>(
          divideCeilSigned(column - origin - tap * axis.dilation, axis.stride),
          0, pixels);
    };
    TapGroup group{tap, tap + 1, pixelsBefore(0),
                   pixelsBefore(axis.inputSize.getStatic())};
    if (group.firstPixel == group.endPixel)
      continue;
    if (!groups.empty() && groups.back().endTap == tap &&
        groups.back().firstPixel == group.firstPixel &&
        groups.back().endPixel == group.endPixel)
      ++groups.back().endTap;
    else
      groups.push_back(group);
  }
  return groups;
}

SmallVector<TileRun> nn::cpu::planRow(const WindowAxis &columns,
                                      int64_t maxPixels) {
  int64_t width = columns.getOutputSize().getStatic();
  int64_t tiles = divideCeil(width, maxPixels);
  SmallVector<TileRun> runs;
  for (int64_t tile = 0, start = 0; tile < tiles; ++tile) {
    int64_t pixels = width / tiles + (tile < width % tiles);
    SmallVector<TapGroup> taps = groupTaps(columns, start, pixels);
    if (!runs.empty() && runs.back().pixels == pixels &&
        runs.back().taps == taps)
      ++runs.back().tiles;
    else
      runs.push_back({start, 1, pixels, std::move(taps)});
    start += pixels;
  }
  return runs;
}

int64_t nn::cpu::getMaxTilePixels(const Isa &isa, mlir::Type sum,
                                  int64_t channels) {
  int64_t vectors = divideCeil(channels, getLanes(isa, sum));
  // Beside the sums, the tile's shorter side stays in registers, the other
  // passes through one, and a product that is not fused needs one more.
  bool isFused = sum.isFloat() ? isa.hasFma : isa.accumulatesDotProduct;
  // Pairs that are picked apart take a register for each half.
  int64_t parts = !sum.isFloat() && isa.dotProduct.empty() ? 2 : 1;
  auto fits = [&](int64_t pixels) {
    return pixels * vectors + parts * std::min(pixels, vectors) + 1 +
               !isFused <=
           isa.registers;
  };
  int64_t pixels = 12;
  while (pixels > 1 && !fits(pixels))
    --pixels;
  return pixels;
}

/// For each input channel, on a core that starts two loads and two
/// multiply-adds a cycle and takes four cycles over a multiply-add.
static double estimateBlockCycles(const Isa &isa, mlir::Type sum,
                                  int64_t pixels, int64_t channels) {
  if (channels == 0)
    return 0;
  double vectors = divideCeil(channels, getLanes(isa, sum));
  double tiles = divideCeil(pixels, getMaxTilePixels(isa, sum, channels));
  double height = pixels / tiles;
  // Weights stream from further out than inputs do, so they break ties.
  double loads = height + 2 * vectors;
  return tiles *
         (std::max({height * vectors / 2, loads / 2, 4.0}) + loads / 20);
}

int64_t nn::cpu::chooseTileWidth(const Isa &isa, mlir::Type sum, int64_t pixels,
                                 int64_t channels) {
  auto cycles = [&](int64_t width) {
    int64_t fullBlocks = channels / width;
    return fullBlocks * estimateBlockCycles(isa, sum, pixels, width) +
           estimateBlockCycles(isa, sum, pixels, channels % width);
  };
  int64_t best = getLanes(isa, sum);
  // The widest suit only a pixel or two, which need that many sums in flight.
  for (int64_t vectors : {2, 3, 4, 6, 8})
    if ((vectors <= 4 || pixels <= 2) &&
        cycles(vectors * getLanes(isa, sum)) < cycles(best))
      best = vectors * getLanes(isa, sum);
  return best;
}
