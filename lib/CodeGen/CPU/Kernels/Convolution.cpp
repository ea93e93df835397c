// A work item is one row of the output by one block of its channels, a block
// being as wide as a register tile. Neighbouring blocks whose weights fit in
// L2 form a set. All rows are computed with one set before the next, whose
// weights are prefetched meanwhile.

#include "WindowEmitter.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// A pointwise convolution has no rows of its own. These pixels stand for one:
/// a multiple of every tile's size, and few enough to stay in L1.
constexpr int64_t kPointwiseRowPixels = 48;
/// Two sets and the current rows share L2.
constexpr int64_t kMaxSetBytes = 128 * 1024;

/// A longer float32 sum would drift, so it is made of blocks of products.
constexpr int64_t kMaxProductsInSum = 8192, kProductsInBlock = 1024;

static int64_t findDivisor(int64_t count, int64_t atMost) {
  int64_t divisor = std::clamp<int64_t>(atMost, 1, count);
  while (count % divisor != 0)
    --divisor;
  return divisor;
}

namespace {
class ConvEmitter : WindowEmitter {
public:
  ConvEmitter(Kernel &kernel, ConvOp op)
      : WindowEmitter(kernel, op, shapeOf(op.getWeights())[3],
                      shapeOf(op.getWeights())[4]),
        packed(dimsOf(op.getWeights())), groups(packed[1].getStatic()),
        panelWidth(packed[6].getStatic()), step(packed[7].getStatic()),
        depth(floorDiv(inputChannels, groups)),
        groupChannels(floorDiv(resultShape.back(), groups)) {}

  Work emit() {
    Dim rowCount = isPointwise() ? joinPixels() : cutLongRows();
    blockWidth = groupChannels.isStatic()
                     ? chooseTileWidth(b.isa, element,
                                       estimateSize(columns.getOutputSize()),
                                       groupChannels.getStatic())
                     : 2 * lanes;
    Dim blocks = ceilDiv(groupChannels, blockWidth);
    auto [setGroups, setBlocks] = chooseSet(blocks);
    blocksInSet = setBlocks;
    // Images that have weights of their own come first.
    Dim ownImages = packed[0], sharingImages = packed[0] == 1 ? images : 1;
    Dims items{ownImages,     groups / setGroups, floorDiv(blocks, setBlocks),
               sharingImages, rowCount,           setGroups,
               setBlocks};
    if (items[1] * items[2] != 1)
      planPrefetch(setGroups, setBlocks, sharingImages);
    Dim count = kernel.forEachItem(items, [&](const Position &item) {
      blockInSet = item[6];
      emitItem(item[0] + item[3], item[4], item[1] * setGroups + item[5],
               item[2] * setBlocks + item[6]);
    });

    Dim products = rows.taps * columns.taps * depth;
    // With few pixels, the time goes into reading the weights.
    return {
        count,
        std::max(estimateCycles(products), estimateSize(getBytes(0)) / 16.0),
        describe("conv") + " of " + formatList({depth}),
        2 * products * resultShape.product()};
  }

private:
  /// For each pixel of a tile, the memory and the offset that a tap reads.
  using Sources = SmallVector<std::pair<Value, Index>>;

  /// Of the packed weights from `axis` on.
  Dim getBytes(int axis) {
    return packed.dropFront(axis).product() * getElementBytes(weightElement);
  }
  Dim getBlockBytes() { return floorDiv(getBytes(3), panelWidth) * blockWidth; }

  /// Makes the pixels one long row, and gives the number of its pieces.
  Dim joinPixels() {
    columns.inputSize *= rows.inputSize * (packed[0] == 1 ? images : 1);
    images = packed[0];
    rows.inputSize = 1;
    int64_t known = columns.inputSize.getStatic();
    rowPixels = known > 0 && known < 2 * kPointwiseRowPixels
                    ? known
                    : kPointwiseRowPixels;
    return ceilDiv(columns.inputSize, rowPixels);
  }

  /// Every block reads a row again, so one that exceeds L2 is cut
  /// into pieces. A lone row of dynamic width is a signal, and likely that
  /// long.
  Dim cutLongRows() {
    Dim bytes =
        columns.inputSize * inputChannels * getElementBytes(inputElement);
    if (bytes.isStatic() ? bytes.getStatic() > kMaxSetBytes
                         : rows.getOutputSize() == 1) {
      rowPixels = kPointwiseRowPixels;
      rowPieces = ceilDiv(columns.getOutputSize(), rowPixels);
    }
    return rows.getOutputSize() * rowPieces;
  }

  /// How many groups, and how many blocks of each.
  std::pair<int64_t, Dim> chooseSet(Dim blocks) {
    int64_t fitting = kMaxSetBytes / estimateSize(getBlockBytes());
    if (fitting >= estimateSize(blocks))
      return {findDivisor(groups, fitting / estimateSize(blocks)), blocks};
    return {1,
            blocks.isStatic() ? findDivisor(blocks.getStatic(), fitting) : 1};
  }

  /// Each block's tiles share out the fetching of its twin in the next set.
  void planPrefetch(int64_t setGroups, Dim setBlocks, Dim sharingImages) {
    // With fewer, the CPU's own prefetcher keeps memory as busy as it can be.
    constexpr int64_t minPixels = 12;
    Dim pixels = sharingImages * rows.getOutputSize() * columns.getOutputSize();
    if (estimateSize(pixels) < minPixels || !packed.isStatic())
      return;
    setBytes =
        setGroups > 1 ? getBytes(2) * setGroups : getBlockBytes() * setBlocks;
    sharingPixels = pixels;
  }

  Index getPixel(const Tile &tile) {
    return linearize({tile.image, tile.row, tile.column},
                     {images, rows.getOutputSize(), columns.getOutputSize()});
  }

  /// A row is read and written a block at a time, which the CPU's own
  /// prefetcher cannot follow. So each tile fetches its share of the next row.
  void prefetchNextRow(const Tile &tile) {
    auto isLarge = [](Dim elements, Type type) {
      return estimateSize(elements) * getElementBytes(type) > 2 * kMaxSetBytes;
    };
    Dim ahead = rowPixels ? rowPixels : columns.getOutputSize();
    Index next = getPixel(tile) + ahead;
    if (isLarge(resultShape.product(), element) &&
        resultShape.back() != tile.channels)
      for (int64_t pixel = 0; pixel < tile.pixels; ++pixel)
        kernel.prefetchResults(
            (next + pixel) * resultShape.back() + tile.channel, tile.channels);

    constexpr int64_t maxLines = 4;
    int64_t line = kCacheLineBytes / getElementBytes(inputElement);
    int64_t lines = ceilDiv(depth, line * blocksInSet).getStatic();
    if (!isPointwise() || lines < 0 || lines > maxLines ||
        !isLarge(columns.inputSize * inputChannels, inputElement))
      return;
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel)
      for (int64_t i = 0; i < lines; ++i)
        b.prefetch(input, inputElement,
                   (next + pixel) * inputChannels + groupOffset +
                       (blockInSet * lines + i) * line);
  }

  void prefetchWeights(const Tile &tile, const Index &steps) {
    Dim stepBytes = blockWidth * step * getElementBytes(weightElement);
    Index ahead = twinOffset +
                  getPixel(tile) * floorDiv(getBlockBytes(), sharingPixels) +
                  steps * ceilDiv(stepBytes * tile.pixels, sharingPixels);
    b.prefetch(weights, b.getI8Type(), ahead);
  }

  /// Calls `body` with the block's first channel in its group, and its width.
  void withBlock(const Index &block,
                 function_ref<void(const Index &, int64_t)> body) {
    Index first = block * blockWidth;
    if (groupChannels.isStatic() || blockWidth <= panelWidth)
      return b.withPiece(block, groupChannels, blockWidth, body);
    b.when(
        b.isLess(first + panelWidth, groupChannels),
        [&] { body(first, blockWidth); }, [&] { body(first, panelWidth); });
  }

  void locateWeights(const Index &image, const Index &group, const Index &first,
                     int64_t channels) {
    auto locate = [&](const Index &panel, const Index &column) {
      return linearize(
          {packed[0] == 1 ? Index() : image, group, panel, 0, 0, 0, column, 0},
          packed);
    };
    vectorOffsets.clear();
    for (int64_t channel = 0; channel < channels; channel += lanes) {
      bool isAligned = blockWidth % panelWidth == 0;
      Index panel = isAligned
                        ? b.divide(first, panelWidth) + channel / panelWidth
                        : b.divide(first + channel, panelWidth);
      vectorOffsets.push_back(
          locate(panel, isAligned ? channel % panelWidth
                                  : first + channel - panel * panelWidth));
    }
    twinOffset = locate(0, 0) * getElementBytes(weightElement) +
                 first * floorDiv(getBytes(3), panelWidth) + setBytes;
  }

  void emitItem(const Index &image, const Index &row, const Index &group,
                const Index &block) {
    groupOffset = group * depth;
    withBlock(block, [&](const Index &first, int64_t channels) {
      locateWeights(image, group, first, channels);
      Tile tile{image, row, 0, group * groupChannels + first, 0, channels};
      if (!isPointwise()) {
        tile.row = b.divide(row, rowPieces);
        tile.column = (row - tile.row * rowPieces) * rowPixels;
        return emitRow(tile, columns);
      }
      tile.row = 0;
      if (!columns.inputSize.isStatic()) {
        tile.column = row * rowPixels;
        return emitRow(tile, columns);
      }
      b.withPiece(row, columns.inputSize, rowPixels,
                  [&](const Index &start, int64_t pixels) {
                    tile.column = start;
                    emitRow(tile, WindowAxis{pixels});
                  });
    });
  }

  void emitRow(const Tile &first, const WindowAxis &span) {
    auto [firstTapRow, endTapRow] = getTapRows(first.row);
    forEachTile(first, span, getMaxTilePixels(b.isa, element, first.channels),
                [&](const Tile &tile, ArrayRef<TapGroup> tapGroups) {
                  prefetchNextRow(tile);
                  finish(tile, b.loop(firstTapRow, endTapRow, startSums(tile),
                                      [&](const Index &tapRow, Sums sums) {
                                        for (const TapGroup &taps : tapGroups)
                                          sums = accumulate(tile, tapRow, taps,
                                                            sums);
                                        return sums;
                                      }));
                });
  }

  Sums accumulate(const Tile &tile, const Index &tapRow, const TapGroup &taps,
                  const Sums &initial) {
    // Neighbouring taps are usually one run in memory, and so one loop.
    bool isOneRun = groups == 1 && columns.dilation == 1 &&
                    floorMod(depth, step) == 0 &&
                    !(tile.present && columns.isPadded());
    int64_t tapCount = taps.endTap - taps.firstTap;
    Dim steps = floorDiv(isOneRun ? tapCount * depth : depth, step);
    int64_t known = steps.getStatic();
    int64_t unrolled = known >= 0 && known % 3 == 0 && known < 24 ? 3 : 2;
    return b.loop(
        0, isOneRun ? 1 : tapCount, initial, [&](const Index &run, Sums sums) {
          Index tap = run + taps.firstTap;
          Sources sources = locatePixels(tile, tapRow, tap);
          Index firstStep = linearize({tapRow, tap, 0}, packed.slice(3, 3));
          int64_t emitted = 0;
          auto addStep = [&](const Index &k, int64_t channels, Sums sums) {
            if (setBytes != 0 && emitted++ == 0)
              prefetchWeights(tile, firstStep + k);
            addOuterProduct(tile, taps, sources, k * step, channels,
                            (firstStep + k) * panelWidth * step, sums);
            return sums;
          };
          auto addSteps = [&](const Index &first, Dim count, Sums sums) {
            emitted = 0;
            return b.unrolledLoop(count, unrolled, std::move(sums),
                                  [&](const Index &k, Sums sums) {
                                    return addStep(first + k, step,
                                                   std::move(sums));
                                  });
          };
          sums = mayDrift() ? addInBlocks(steps, std::move(sums), addSteps)
                            : addSteps(0, steps, std::move(sums));
          return floorMod(depth, step) != 0 ? addStep(steps, 1, std::move(sums))
                                            : sums;
        });
  }

  bool mayDrift() {
    return element.isF32() &&
           !isAlwaysAtMost(rows.taps * columns.taps * depth, kMaxProductsInSum);
  }

  Sums addInBlocks(Dim steps, Sums totals,
                   function_ref<Sums(const Index &, Dim, Sums)> addSteps) {
    auto addBlock = [&](const Index &first, Dim count, Sums sums) {
      Sums zeros(sums.size(), b.zero(sums.front().getType()));
      for (auto [sum, part] : llvm::zip(sums, addSteps(first, count, zeros)))
        sum = b.op<arith::AddFOp>(sum, part);
      return sums;
    };
    totals = b.loop(0, floorDiv(steps, kProductsInBlock), totals,
                    [&](const Index &block, Sums sums) {
                      return addBlock(block * kProductsInBlock,
                                      kProductsInBlock, std::move(sums));
                    });
    Dim rest = floorMod(steps, kProductsInBlock);
    return addBlock(steps - rest, rest, std::move(totals));
  }

  Sources locatePixels(const Tile &tile, const Index &tapRow,
                       const Index &tap) {
    Index x = getInputOffset(tile, tapRow, tap) + groupOffset;
    Dim distance = columns.stride * inputChannels;
    Sources sources;
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
      if (!tile.present) {
        sources.emplace_back(input, x + distance * pixel);
      } else if (columns.isPadded()) {
        Index column = (tile.column + pixel) * columns.stride +
                       tap * columns.dilation - columns.padBefore;
        sources.emplace_back(
            guardColumn(column,
                        b.address(input, inputElement, x + distance * pixel),
                        depth.getStatic()),
            0);
      } else {
        sources.emplace_back(input,
                             x + b.min(pixel, *tile.present - 1) * distance);
      }
    }
    return sources;
  }

  /// One step's input channels, in every lane, or once if they are picked
  /// apart.
  Value loadStep(Value base, const Index &offset, int64_t channels) {
    Value value = b.load(VectorType::get(channels, inputElement), base, offset);
    if (step == 2 && b.isa.dotProduct.empty())
      return b.resize(value, step);
    value = b.createOrFold<vector::BitCastOp>(VectorType::get(1, element),
                                              b.resize(value, step));
    return b.splat(b.op<vector::ExtractOp>(value, 0), lanes);
  }

  /// Adds one step of each pixel, times its weights.
  void addOuterProduct(const Tile &tile, const TapGroup &taps,
                       const Sources &sources, const Index &x, int64_t channels,
                       const Index &w, Sums &sums) {
    int64_t vectors = llvm::divideCeil(tile.channels, lanes);
    auto weightType = VectorType::get(lanes * step, weightElement);
    Emitter::Values pixelValues(tile.pixels), weightValues(vectors);
    auto add = [&](int64_t pixel, int64_t vector) {
      if (!weightValues[vector])
        weightValues[vector] =
            widen(b.load(weightType, weights, w + vectorOffsets[vector]), 16);
      if (!pixelValues[pixel])
        pixelValues[pixel] =
            loadStep(sources[pixel].first, sources[pixel].second + x, channels);
      multiplyAdd(sums[vector * tile.pixels + pixel], pixelValues[pixel],
                  weightValues[vector],
                  /*isCrowded=*/2 * std::ssize(sums) > b.isa.registers);
    };
    // The shorter side is the inner loop, and so the one kept in registers.
    int64_t pixels = taps.endPixel - taps.firstPixel;
    for (int64_t i = 0; i < pixels * vectors; ++i) {
      if (vectors <= pixels)
        add(taps.firstPixel + i / vectors, i % vectors);
      else
        add(taps.firstPixel + i % pixels, i / pixels);
    }
  }

  Dims packed;
  int64_t groups, panelWidth, step, blockWidth = 0;
  Dim depth, groupChannels, blocksInSet, rowPieces = 1;
  /// Both are 0 unless weights are prefetched.
  Dim setBytes, sharingPixels;
  /// For the item that is being emitted.
  Index blockInSet, groupOffset, twinOffset;
  Position vectorOffsets;
};
} // namespace

Work nn::cpu::emitConv(Kernel &kernel, ConvOp op) {
  return ConvEmitter(kernel, op).emit();
}
