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

// On a core that starts two loads and two multiply-adds a cycle, and takes four
// cycles over a multiply-add.
double nn::cpu::estimateStepCycles(double pixels, double vectors) {
  // Weights stream from further out than inputs do, so they break ties.
  double loads = pixels + 2 * vectors;
  return std::max({pixels * vectors / 2, loads / 2, 4.0}) + loads / 20;
}

static double estimateBlockCycles(const TileProduct &product, int64_t pixels,
                                  int64_t channels) {
  if (channels == 0)
    return 0;
  int64_t vectors = divideCeil(channels, product.sumType.getNumElements());
  double tiles = divideCeil(pixels, product.getMaxPixels(vectors));
  return tiles * estimateStepCycles(pixels / tiles, vectors);
}

int64_t nn::cpu::chooseTileWidth(const TileProduct &product, int64_t pixels,
                                 int64_t channels) {
  auto cycles = [&](int64_t width) {
    int64_t fullBlocks = channels / width;
    return fullBlocks * estimateBlockCycles(product, pixels, width) +
           estimateBlockCycles(product, pixels, channels % width);
  };
  int64_t best = product.sumType.getNumElements();
  // The widest suit only a pixel or two, which need that many sums in flight.
  for (int64_t vectors : {2, 3, 4, 6, 8})
    if ((vectors <= 4 || pixels <= 2) && vectors <= product.getMaxVectors() &&
        cycles(vectors * product.sumType.getNumElements()) < cycles(best))
      best = vectors * product.sumType.getNumElements();
  return best;
}
