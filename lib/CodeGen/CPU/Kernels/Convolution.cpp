// A work item is one row of the output by one block of its channels, a block
// being as wide as a register tile. Neighbouring blocks whose weights fit in
// L2 form a set. All rows are computed with one set before the next, whose
// weights are prefetched meanwhile.

#include "Strip.h"
#include "UnpackedWeights.h"
#include "WindowEmitter.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// A pointwise convolution has no rows of its own. These pixels stand for one:
/// a multiple of every tile's size, and few enough to stay in L1.
constexpr int64_t kPointwiseRowPixels = 48;
/// Two sets and the current rows share L2.
constexpr int64_t kMaxSetBytes = 128 * 1024;

/// A longer float32 sum would drift, so it is made of blocks of products.
constexpr int64_t kMaxProductsInSum = 8192;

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
      : WindowEmitter(kernel, op), op(op), packed(dimsOf(op.getWeights())),
        groups(packed[1].getStatic()), panelWidth(packed[6].getStatic()),
        step(packed[7].getStatic()), depth(floorDiv(inputChannels, groups)),
        groupChannels(floorDiv(resultShape.back(), groups)),
        product(b, b.isa.chooseMultiplier(factors), factors.weight, step) {}

  Work emit() {
    std::string name = describe("conv") + " of " + formatList({depth});
    Dim products = rows.taps * columns.taps * depth;
    isLong = element.isF32() && !isAlwaysAtMost(products, kMaxProductsInSum);
    bool hasStrips = op.getWindow() && !readsInPlace();
    if (hasStrips)
      readFromStrips();
    else if (op.getWindow())
      splitStepsByTap();
    Dim rowCount = isPointwise() ? joinPixels() : cutLongRows();
    blockWidth = isChained() ? panelWidth
                 : groupChannels.isStatic()
                     ? chooseTileWidth(product, columns.getOutputSize(),
                                       groupChannels.getStatic())
                     : 2 * lanes;
    if (isPointwise() && (rowCount != 1 || isWorthHalving()))
      rowCount = fitRowsToTiles();
    if (hasStrips)
      strip.emplace(kernel, op, product, llvm::alignTo(rowPixels, kPanelWidth));
    Dim blocks = ceilDiv(groupChannels, blockWidth);
    auto [setGroups, setBlocks] = chooseSet(blocks);
    blocksInSet = setBlocks;
    if (unpacks())
      unpacked.emplace(kernel, product, step, setGroups * setBlocks.getStatic(),
                       packed.slice(3, 3).product().getStatic(),
                       blockWidth / lanes);
    // Images that have weights of their own come first.
    Dim ownImages = packed[0], sharingImages = packed[0] == 1 ? images : 1;
    Dims items{ownImages,     groups / setGroups, floorDiv(blocks, setBlocks),
               sharingImages, rowCount,           setGroups,
               setBlocks};
    if (items[1] * items[2] != 1)
      planPrefetch(setGroups, setBlocks, sharingImages);
    Dim count = kernel.forEachItem(items, [&](const Position &item) {
      blockInSet = item[6];
      slot = item[5] * setBlocks + item[6];
      emitItem(item[0] + item[3], item[4], item[1] * setGroups + item[5],
               item[2] * setBlocks + item[6]);
    });

    return {
        .items = count,
        .cycles = estimateCycles(ceilDiv(products, product.multiplier.depth)),
        .name = name,
        .operations = 2 * products * resultShape.product(),
        .leastCycles =
            packed.isStatic() ? getBytes(0).getStatic() / kBytesPerCycle : 0};
  }

private:
  /// Of the packed weights from `axis` on.
  Dim getBytes(int axis) {
    return packed.dropFront(axis).product() * getElementBytes(weightElement);
  }
  Dim getBlockBytes() { return floorDiv(getBytes(3), panelWidth) * blockWidth; }

  /// Each panel then has an order of its own, and so is a block.
  bool isChained() {
    return op.getChain() && !product.multiplier.widening.empty();
  }

  bool unpacks() {
    return !product.takesWeightsAsPacked() && factors.reusesWeights &&
           !b.isa.isForMicrocontrollers() &&
           getBlockBytes().getStatic() <= 2 * kMaxSetBytes;
  }

  bool readsPackedAtEnds() {
    return isPointwise() && !columns.inputSize.isStatic();
  }

  bool readsUnpacked(const Tile &tile) {
    return unpacked && !(tile.present && readsPackedAtEnds());
  }

  /// Deep taps of bytes are read where they lie, as floats are. That saves the
  /// copy, and skips the padding, which is much of a small image's windows.
  bool readsInPlace() {
    const Multiplier &multiplier = product.multiplier;
    return multiplier.accumulates && multiplier.input == factors.input &&
           product.takesWeightsAsPacked() && !op.getWeightOffset() &&
           fill == 0 && !isPointwise() && columns.inputSize.isStatic() &&
           std::max(columns.padBefore, columns.padAfter) <= kMaxTilePixels &&
           floorMod(depth, step) == 0 && depth.getStatic() >= kCacheLineBytes;
  }

  /// Each tap is whole steps, so only the weights' shape changes.
  void splitStepsByTap() {
    packed[3] = rows.taps;
    packed[4] = columns.taps;
    packed[5] = floorDiv(depth, step);
  }

  void readFromStrips() {
    rows = {rows.getOutputSize()};
    columns = {columns.getOutputSize()};
  }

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

  /// Whether threads could not share a lone row's blocks evenly.
  bool isWorthHalving() {
    constexpr int64_t minPixels = 32, enoughBlocks = 8;
    int64_t blocks =
        estimateSize(packed[0] * groups * ceilDiv(groupChannels, blockWidth));
    return columns.inputSize.getStatic() >= minPixels &&
           blocks < enoughBlocks &&
           floorMod(packed[0] * groups * groupChannels, 2 * blockWidth) != 0;
  }

  /// Makes each piece of the long row whole tiles, and gives their number.
  Dim fitRowsToTiles() {
    int64_t vectors = blockWidth / lanes, most = product.getMaxPixels(vectors);
    if (columns.inputSize.isStatic()) {
      int64_t unit = product.getPixelUnit();
      auto estimate = [&](int64_t units) {
        return llvm::divideCeil(columns.inputSize.getStatic(), units * unit) *
               product.estimateCycles(units * unit, vectors);
      };
      most = tilePixels =
          unit * std::ranges::min(llvm::to_vector(llvm::seq_inclusive<int64_t>(
                                      1, most / unit)),
                                  {}, estimate);
      // An even number of equal pieces.
      rowPixels = ceilDiv(columns.inputSize,
                          2 * maxOf(floorDiv(columns.inputSize + rowPixels,
                                             2 * rowPixels),
                                    1))
                      .getStatic();
    }
    rowPixels = llvm::alignTo(rowPixels, most);
    return ceilDiv(columns.inputSize, rowPixels);
  }

  /// Of the long row's last tile, which may end with half a pair.
  Dim getLastStart() {
    int64_t unit = product.getPixelUnit();
    return ceilDiv(columns.inputSize, unit) * unit - tilePixels;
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

  int64_t getMaxSetBytes() {
    if (unpacks())
      return kMaxSetBytes / 2;
    // Each set copies the strips again. AVX-512's cores have a megabyte of L2,
    // and so room for fewer, larger sets.
    constexpr int64_t largeSetBytes = 640 * 1024;
    bool copies = strip && strip->isCopy();
    return copies && b.isa.lanes >= 16 ? largeSetBytes : kMaxSetBytes;
  }

  /// How many groups, and how many blocks of each.
  std::pair<int64_t, Dim> chooseSet(Dim blocks) {
    int64_t fitting = getMaxSetBytes() / estimateSize(getBlockBytes());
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
    if (!isPointwise() || (strip && strip->isCopy()) || lines < 0 ||
        lines > maxLines ||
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
    if (isChained())
      orderOffset = linearize({group, b.divide(first, panelWidth), 0},
                              dimsOf(op.getOrder()));
    twinOffset = locate(0, 0) * getElementBytes(weightElement) +
                 first * floorDiv(getBytes(3), panelWidth) + setBytes;
  }

  void emitItem(const Index &image, const Index &row, const Index &group,
                const Index &block) {
    groupOffset = group * depth;
    Index start = row * rowPixels;
    if (tilePixels)
      start = b.min(start, getLastStart());
    if (strip)
      strip->moveTo(start, b.min(start + rowPixels, columns.inputSize), group);
    int64_t team = countTeam();
    if (team == 1)
      return emitBlock(image, row, group, block, start);
    // The first item of a team does the work of all.
    Index leader = b.divide(block, team);
    auto emitForTeam = [&] {
      b.withPiece(leader, groupChannels, team * blockWidth,
                  [&](const Index &first, int64_t channels) {
                    locateWeights(image, group, first, channels);
                    Tile tile{image, 0,        0, group * groupChannels + first,
                              1,     channels, 1};
                    finish(tile, accumulate(tile, 0, {0, 1, 0, 1},
                                            startCorrectedSums(tile)));
                  });
    };
    b.when(
        b.isLess(1, columns.inputSize),
        [&] { emitBlock(image, row, group, block, start); },
        [&] { b.when(b.isLess(block - leader * team, 1), emitForTeam); });
  }

  /// A dynamic batch is often one pixel, which needs the sums of this many
  /// blocks to keep the core and its memory busy.
  int64_t countTeam() {
    if (!isPointwise() || columns.inputSize.isStatic() ||
        product.makesSquares() || groupChannels.getStatic() <= blockWidth)
      return 1;
    return std::max<int64_t>(
        chooseTileWidth(product, 1, groupChannels.getStatic()) / blockWidth, 1);
  }

  void emitBlock(const Index &image, const Index &row, const Index &group,
                 const Index &block, const Index &start) {
    withBlock(block, [&](const Index &first, int64_t channels) {
      locateWeights(image, group, first, channels);
      auto unpack = [&] {
        unpacked->moveTo(slot, group * groupChannels + first, locateVectors(0));
      };
      // Only whole tiles use it, so a short dynamic row streams its weights
      // once.
      if (unpacked && readsPackedAtEnds())
        b.when(b.isLess(product.getMaxPixels(std::ssize(vectorOffsets)) - 1,
                        columns.inputSize),
               unpack);
      else if (unpacked)
        unpack();
      Tile tile{image, row, 0, group * groupChannels + first, 0, channels};
      if (!isPointwise()) {
        tile.row = b.divide(row, rowPieces);
        tile.column = (row - tile.row * rowPieces) * rowPixels;
        return emitRow(tile);
      }
      tile.row = 0;
      tile.column = start;

      emitRow(tile);
    });
  }

  /// The pixels that a guarded tile lacks read as its last.
  Index getColumn(const Tile &tile, int64_t pixel) {
    return tile.column +
           (tile.present ? b.min(pixel, *tile.present - 1) : pixel);
  }

  Sums startCorrectedSums(const Tile &tile) {
    Sums sums = startSums(tile);
    if (product.multiplier.movesSigns && readsUnpacked(tile))
      for (auto [i, sum] : llvm::enumerate(sums))
        sum = b.op<arith::SubIOp>(sum, unpacked->getExcess(i / tile.pixels));
    for (int64_t pixel = 0; strip && pixel < tile.pixels; ++pixel)
      if (Value correction = strip->getCorrection(getColumn(tile, pixel)))
        for (size_t i = pixel; i < sums.size(); i += tile.pixels)
          sums[i] = add(sums[i], b.splat(correction, lanes));
    return sums;
  }

  void emitRow(const Tile &first) {
    auto [firstTapRow, endTapRow] = getTapsInside(rows, first.row);
    auto emitTile = [&](const Tile &tile, ArrayRef<TapGroup> tapGroups) {
      prefetchNextRow(tile);
      finish(tile, b.loop(firstTapRow, endTapRow, startCorrectedSums(tile),
                          [&](const Index &tapRow, Sums sums) {
                            for (const TapGroup &taps : tapGroups)
                              sums = accumulate(tile, tapRow, taps, sums);
                            return sums;
                          }));
    };
    if (!tilePixels)
      return forEachTile(first, product.getMaxPixels(std::ssize(vectorOffsets)),
                         emitTile, product.getPixelUnit());
    Index length = getRowEnd(first) - first.column;
    b.loop(0, b.divide(length + (tilePixels - 1), tilePixels),
           [&](const Index &i) {
             Tile tile = first;
             tile.pixels = tilePixels;
             tile.column = b.min(first.column + i * tilePixels, getLastStart());
             if (getLastStart() + tilePixels != columns.inputSize)
               tile.present = Index(columns.inputSize) - tile.column;
             emitTile(tile, TapGroup{0, 1, 0, tilePixels});
           });
  }

  Sums accumulate(const Tile &tile, const Index &tapRow, const TapGroup &taps,
                  const Sums &initial) {
    // Neighbouring taps are usually one run in memory, and so one loop.
    bool isOneRun = groups == 1 && columns.dilation == 1 &&
                    floorMod(depth, step) == 0 &&
                    !(tile.present && columns.isPadded());
    int64_t tapCount = taps.endTap - taps.firstTap;
    Index firstRun = 0, endRun = isOneRun ? 1 : tapCount;
    if (tile.present && columns.isPadded()) {
      firstRun = getTapsInside(columns, getColumn(tile, tile.pixels - 1)).first;
      endRun = getTapsInside(columns, tile.column).second;
    }
    return b.loop(firstRun, endRun, initial, [&](const Index &run, Sums sums) {
      Index tap = run + taps.firstTap;
      Index firstStep = linearize({tapRow, tap, 0}, packed.slice(3, 3));
      bool isUnpacked = readsUnpacked(tile);
      auto prefetch = [&](const Index &steps) {
        // A team reads each weight once, so it has no time to fetch others.
        if (setBytes != 0 && tile.channels <= blockWidth)
          prefetchWeights(
              tile,
              firstStep +
                  (isUnpacked ? b.divide(steps * product.multiplier.depth, step)
                              : steps));
      };
      TileProduct::Operands operands{.pixels =
                                         locatePixels(tile, tapRow, tap, taps),
                                     .vectors = locateVectors(firstStep),
                                     .depth = strip      ? strip->depth
                                              : isOneRun ? tapCount * depth
                                                         : depth,
                                     .weightStride = panelWidth * step,
                                     .onPass = prefetch,
                                     .isLong = isLong,
                                     .hasLargePairs = !op.getSmallPairs()};
      if (isChained() && tile.channels <= panelWidth)
        return product.multiplyInChains(
            operands, {kernel.pointers.at(op.getOrder()), orderOffset},
            op.countWholeSteps(), *op.getChain(), std::move(sums));
      if (isUnpacked)
        unpacked->locate(operands, firstStep);
      return (isUnpacked ? unpacked->product : product)
          .multiply(operands, std::move(sums));
    });
  }

  SmallVector<Address> locateVectors(const Index &firstStep) {
    return llvm::map_to_vector(vectorOffsets, [&](const Index &offset) {
      return Address{weights, offset + firstStep * panelWidth * step};
    });
  }

  SmallVector<Address> locatePixels(const Tile &tile, const Index &tapRow,
                                    const Index &tap, const TapGroup &taps) {
    SmallVector<Address> pixels(tile.pixels);
    Index x = getInputOffset(tile, tapRow, tap) + groupOffset;
    Dim distance = columns.stride * inputChannels;
    for (int64_t pixel = taps.firstPixel; pixel < taps.endPixel; ++pixel) {
      if (strip) {
        pixels[pixel] =
            strip->locate(product.makesSquares() ? tile.column + pixel
                                                 : getColumn(tile, pixel));
      } else if (tile.present && columns.isPadded()) {
        Index column = (tile.column + pixel) * columns.stride +
                       tap * columns.dilation - columns.padBefore;
        pixels[pixel].base = guardColumn(
            column, b.address(input, inputElement, x + distance * pixel),
            depth.getStatic());
      } else {
        pixels[pixel] = {input,
                         x + (getColumn(tile, pixel) - tile.column) * distance};
      }
    }
    return pixels;
  }

  ConvOp op;
  Dims packed;
  int64_t groups, panelWidth, step, blockWidth = 0;
  /// Of every tile of a long static row, whose last overlaps the one before.
  /// That is less code than tiles of several sizes.
  int64_t tilePixels = 0;
  Dim depth, groupChannels, blocksInSet, rowPieces = 1;
  TileProduct product;
  std::optional<Strip> strip;
  std::optional<UnpackedWeights> unpacked;
  bool isLong = false;
  /// Both are 0 unless weights are prefetched.
  Dim setBytes, sharingPixels;
  /// For the item that is being emitted.
  Index blockInSet, slot, groupOffset, twinOffset, orderOffset;
  Position vectorOffsets;
};
} // namespace

Work nn::cpu::emitConv(Kernel &kernel, ConvOp op) {
  return ConvEmitter(kernel, op).emit();
}
