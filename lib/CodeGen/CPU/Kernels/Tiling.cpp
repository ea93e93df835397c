#include "Tiling.h"

#include "nn/Dialect/Shape/Estimate.h"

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
                                      int64_t maxPixels, int64_t unit) {
  int64_t width = columns.getOutputSize().getStatic();
  int64_t tiles = divideCeil(width, maxPixels);
  int64_t units = divideCeil(width, unit);
  SmallVector<TileRun> runs;
  for (int64_t tile = 0, start = 0; tile < tiles; ++tile) {
    int64_t pixels = std::min((units / tiles + (tile < units % tiles)) * unit,
                              width - start);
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

int64_t nn::cpu::chooseTileWidth(const TileProduct &product, Dim row,
                                 int64_t channels) {
  int64_t lanes = product.sumType.getNumElements(), pixels = estimateSize(row);
  auto cycles = [&](int64_t width) {
    double tiles = divideCeil(pixels, product.getMaxPixels(divideCeil(
                                          std::min(width, channels), lanes)));
    auto ofBlock = [&](int64_t count) {
      return count ? tiles * product.estimateCycles(pixels / tiles,
                                                    divideCeil(count, lanes))
                   : 0;
    };
    int64_t fullBlocks = channels / width;
    return fullBlocks * ofBlock(width) + ofBlock(channels % width);
  };
  int64_t best = lanes;
  // The widest suit only a pixel or two, which need that many sums in flight.
  // A dynamic row may be longer than it seems.
  for (int64_t vectors : {2, 3, 4, 6, 8})
    if ((vectors <= 4 || (row.isStatic() && pixels <= 2)) &&
        vectors <= product.getMaxVectors() &&
        cycles(vectors * lanes) < cycles(best))
      best = vectors * lanes;
  return best;
}
