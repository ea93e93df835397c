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
      : WindowEmitter(kernel, op), isUnsigned(op.getIsUnsigned()),
        product(b, b.isa.chooseMultiplier(factors), factors.weight, 1) {}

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
    auto [firstTapRow, endTapRow] = getTapsInside(rows, row);
    int64_t maxPixels = std::clamp<int64_t>(
        b.isa.registers - 3 - std::min(columns.taps, kMaxTaps), 1, 8);
    forEachSlidingTile(
        {image, row, 0, 0, 0, 0}, maxPixels,
        [&](Tile tile, ArrayRef<TapGroup> inside) {
          SmallVector<TapGroup> tapGroups = withPaddingTaps(inside);
          b.forEachPiece(
              inputChannels.getStatic(), lanes,
              [&](const Index &channel, int64_t channels) {
                tile.channel = channel;
                tile.channels = channels;
                Sums initial = startSums(tile);
                if (fill != 0 && rows.isPadded())
                  initial.assign(
                      tile.pixels,
                      addPaddingRows(tile, firstTapRow, endTapRow, initial[0]));
                finish(tile, b.loop(firstTapRow, endTapRow, initial,
                                    [&](const Index &tapRow, Sums sums) {
                                      return accumulate(tile, tapRow, tapGroups,
                                                        std::move(sums));
                                    }));
              });
        });
  }

  /// Padding that is not zero counts, so every tap needs a group.
  SmallVector<TapGroup> withPaddingTaps(ArrayRef<TapGroup> inside) {
    SmallVector<TapGroup> all(inside);
    for (int64_t tap = 0; fill != 0 && tap < columns.taps; ++tap) {
      if (llvm::any_of(inside, [&](TapGroup taps) {
            return tap >= taps.firstTap && tap < taps.endTap;
          }))
        continue;
      if (all.size() > inside.size() && all.back().endTap == tap)
        ++all.back().endTap;
      else
        all.push_back({tap, tap + 1, 0, 0});
    }
    return all;
  }

  /// They add the same to each pixel.
  Value addPaddingRows(const Tile &tile, const Index &firstRow,
                       const Index &endRow, Value sum) {
    Index inside = endRow - firstRow;
    return b
        .loop(0, Index(rows.taps) - inside, sum,
              [&](const Index &i, const Sums &before) {
                Index row = b.op<arith::SelectOp>(b.isLess(i, firstRow),
                                                  b.materialize(i),
                                                  b.materialize(i + inside));
                return b.unrolledLoop(
                    columns.taps, std::min(columns.taps, kMaxTaps), before,
                    [&](const Index &tap, Sums sums) {
                      product.multiplyAdd(sums[0], getPadding(),
                                          loadWeights(tile, row, tap),
                                          /*isCrowded=*/false);
                      return sums;
                    });
              })
        .front();
  }

  /// Where the multiplier takes pairs of i16, an integer fills a whole lane.
  /// The upper half of one factor is zero: the input's, unless it is signed
  /// bytes.
  Type getLaneType() {
    return product.multiplier.depth > 1 ? element : b.getI16Type();
  }

  bool hasSignedBytes() { return inputElement.isInteger(8) && !isUnsigned; }

  Value getPadding() {
    return b.like(b.zero(VectorType::get(lanes, getLaneType())), fill);
  }

  Value loadWeights(const Tile &tile, const Index &tapRow, const Index &tap) {
    Value weight = loadChannels(weightElement, weights,
                                (tapRow * columns.taps + tap) * inputChannels +
                                    tile.channel,
                                tile.channels);
    if (element.isInteger() && !hasSignedBytes())
      return b.extend(weight, getLaneType());
    weight = convert(b, weight, factors.weight, product.multiplier.weight);
    return element.isFloat()
               ? weight
               : b.extend(weight, getLaneType(), /*isUnsigned=*/true);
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
    std::map<int64_t, SmallVector<std::pair<int64_t, Value>>> readersByColumn;
    for (const TapGroup &taps : tapGroups) {
      for (int64_t tap = taps.firstTap; tap < taps.endTap; ++tap) {
        Value weight = loadWeights(tile, tapRow, firstTap + tap);
        for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
          if (pixel >= taps.firstPixel && pixel < taps.endPixel)
            readersByColumn[pixel * columns.stride + tap * columns.dilation]
                .emplace_back(pixel, weight);
          else if (fill != 0)
            product.multiplyAdd(sums[pixel], getPadding(), weight,
                                /*isCrowded=*/false);
        }
      }
    }
    for (const auto &[column, readers] : readersByColumn) {
      Value address =
          b.address(input, inputElement, x + column * inputChannels);
      address =
          guardIfNeeded(tile, firstTap * columns.dilation + column, address);
      Value value = loadChannels(inputElement, address, 0, tile.channels);
      if (!element.isFloat())
        value = b.extend(value, getLaneType(), !hasSignedBytes());
      for (auto [pixel, weight] : readers)
        product.multiplyAdd(sums[pixel], value, weight, /*isCrowded=*/false);
    }
    return sums;
  }

  bool isUnsigned;
  TileProduct product;
};
} // namespace

Work nn::cpu::emitDepthwise(Kernel &kernel, DepthwiseOp op) {
  return DepthwiseEmitter(kernel, op).emit();
}
