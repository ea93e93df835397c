#include "WindowEmitter.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

namespace {
/// A tile is one vector of channels. Each input is loaded once for all the
/// tile's pixels that read it.
class DepthwiseEmitter : WindowEmitter {
public:
  DepthwiseEmitter(Kernel &kernel, DepthwiseOp op)
      : WindowEmitter(kernel, op, shapeOf(op.getWeights())[1],
                      shapeOf(op.getWeights())[2]) {}

  Work emit() {
    Dim items = kernel.forEachItem(
        {images, rows.getOutputSize()},
        [&](const Position &item) { emitRow(item[0], item[1]); });
    return {items, 2 * estimateCycles(rows.taps * columns.taps),
            describe("depthwise"),
            2 * rows.taps * columns.taps * resultShape.product()};
  }

private:
  /// Taps whose weights are in registers together.
  static constexpr int64_t kMaxTaps = 7;

  void emitRow(const Index &image, const Index &row) {
    auto [firstTapRow, endTapRow] = getTapRows(row);
    int64_t maxPixels = std::min<int64_t>(
        8, b.isa.registers - 3 - std::min(columns.taps, kMaxTaps));
    forEachTile(
        {image, row, 0, 0, 0, 0}, columns, maxPixels,
        [&](Tile tile, ArrayRef<TapGroup> tapGroups) {
          b.forEachPiece(
              inputChannels.getStatic(), lanes,
              [&](const Index &channel, int64_t channels) {
                tile.channel = channel;
                tile.channels = channels;
                finish(tile, b.loop(firstTapRow, endTapRow, startSums(tile),
                                    [&](const Index &tapRow, Sums sums) {
                                      return accumulate(tile, tapRow, tapGroups,
                                                        std::move(sums));
                                    }));
              });
        });
  }

  Sums accumulate(const Tile &tile, const Index &tapRow,
                  ArrayRef<TapGroup> tapGroups, Sums sums) {
    if (columns.taps <= kMaxTaps)
      return addTaps(tile, tapRow, 0, tapGroups, std::move(sums));
    for (const TapGroup &taps : tapGroups)
      sums = b.loop(
          taps.firstTap, taps.endTap, sums, [&](const Index &tap, Sums sums) {
            return addTaps(tile, tapRow, tap,
                           TapGroup{0, 1, taps.firstPixel, taps.endPixel},
                           std::move(sums));
          });
    return sums;
  }

  /// The groups' taps count from `firstTap`.
  Sums addTaps(const Tile &tile, const Index &tapRow, const Index &firstTap,
               ArrayRef<TapGroup> tapGroups, Sums sums) {
    Index x = getInputOffset(tile, tapRow, firstTap) + tile.channel;
    Index w = (tapRow * columns.taps + firstTap) * inputChannels + tile.channel;
    std::map<int64_t, SmallVector<std::pair<int64_t, Value>>> readersByColumn;
    for (const TapGroup &taps : tapGroups) {
      for (int64_t tap = taps.firstTap; tap < taps.endTap; ++tap) {
        Value weight =
            widen(loadChannels(weightElement, weights, w + tap * inputChannels,
                               tile.channels),
                  32);
        for (int64_t pixel = taps.firstPixel; pixel < taps.endPixel; ++pixel)
          readersByColumn[pixel * columns.stride + tap * columns.dilation]
              .emplace_back(pixel, weight);
      }
    }
    for (const auto &[column, readers] : readersByColumn) {
      Value address =
          b.address(input, inputElement, x + column * inputChannels);
      if (tile.present)
        address = guardColumn(tile.column * columns.stride +
                                  firstTap * columns.dilation + column -
                                  columns.padBefore,
                              address, lanes);
      Value value =
          pairWithZero(loadChannels(inputElement, address, 0, tile.channels));
      for (auto [pixel, weight] : readers)
        multiplyAdd(sums[pixel], value, weight, /*isCrowded=*/false);
    }
    return sums;
  }
};
} // namespace

Work nn::cpu::emitDepthwise(Kernel &kernel, DepthwiseOp op) {
  return DepthwiseEmitter(kernel, op).emit();
}
