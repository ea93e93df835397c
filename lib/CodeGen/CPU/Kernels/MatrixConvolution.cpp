// Convolutions on a matrix unit. A work item is one strip of the input by a
// team of blocks of channels. The unit is fast enough to leave the caches and
// the epilogue as most of the work. So while it multiplies a tile, the vector
// units finish the one before, and fetch what comes next.

#include "PaddedStrip.h"
#include "Strip.h"
#include "WindowEmitter.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// A larger tensor comes from beyond L2.
constexpr int64_t kNearBytes = 512 * 1024;

namespace {
class MatrixConvEmitter : WindowEmitter {
public:
  MatrixConvEmitter(Kernel &kernel, ConvOp op)
      : WindowEmitter(kernel, op), op(op), packed(shapeOf(op.getWeights())),
        groups(packed[1]), steps(packed[5]), step(packed[7]),
        channels(resultShape.back().getStatic() / groups),
        blocks(llvm::divideCeil(channels, kTileSide)),
        stepBytes(kPanelWidth * step * getElementBytes(weightElement)),
        product(b, b.isa.chooseMultiplier(factors), factors.weight, step),
        padded(PaddedStrip::plan(kernel, op, product.multiplier.input)),
        image(getPixels(op)), pixels(image.product()) {}

  Work emit() {
    int64_t depth = inputChannels.getStatic() / groups;
    std::string name = describe("conv") + " of " + formatList({depth});
    Dim products = resultShape.product() * rows.taps * columns.taps * depth;
    if (padded)
      planPadded();
    else
      planStrip();
    planTeams();
    // The epilogue sees one long row.
    images = 1;
    rows = {1};
    columns = {pixels};

    sums = kernel.allocate(kTileSide * kTileSide * sizeof(float));
    matrices.emplace(b, product.multiplier, passSteps);
    Dim count = kernel.forEachItem({groups, strips, blocks / team},
                                   [&](const Position &item) {
                                     group = item[0];
                                     moveTo(item[1]);
                                     firstBlock = item[2] * team;
                                     emitTiles();
                                   });
    matrices->release();
    double results = estimateSize(resultShape.product()),
           productsInCycle = kMaxPassSteps * step * kPanelWidth;
    return {.items = count,
            .cycles = estimateSize(products) / productsInCycle +
                      results / lanes + kernel.estimateEpilogueCycles(),
            .name = name,
            .operations = products * 2,
            .leastCycles = groups * getWeightBytes() / kBytesPerCycle};
  }

private:
  /// Of a group.
  int64_t getWeightBytes() const { return packed[2] * steps * stepBytes; }

  /// Each strip reads all the weights, so more of them need more pixels.
  int64_t choosePlaces(int64_t least) const {
    constexpr int64_t weightBytesForPlace = 1024, maxPlaces = 384;
    return std::clamp<int64_t>(getWeightBytes() / weightBytesForPlace, least,
                               maxPlaces);
  }

  void planPadded() {
    constexpr int64_t minPlaces = 256;
    passSteps = padded->steps;
    passes = steps / passSteps;
    stripRows = padded->allocate(choosePlaces(minPlaces));
    strips = image[0] * ceilDiv(image[1], stripRows);
  }

  void planStrip() {
    passes = llvm::divideCeil(steps, kMaxPassSteps);
    passSteps = steps % passes == 0 ? steps / passes : kMaxPassSteps;
    if (passes * passSteps != steps) {
      lastWeights = kernel.allocate(2 * kMaxPassSteps * stepBytes);
      lastTag = kernel.makeTags();
    }
    int64_t rowBytes = passes * passSteps * stepBytes / kPanelWidth;
    stripPixels = std::min(choosePlaces(2 * kTileSide),
                           std::max(kNearBytes / rowBytes, kTileSide));
    if (pixels.isStatic())
      stripPixels = ceilDiv(pixels, ceilDiv(pixels, stripPixels)).getStatic();
    stripPixels = llvm::alignTo(stripPixels, kTileSide);
    strips = ceilDiv(pixels, stripPixels);
    strip.emplace(kernel, op, product, stripPixels,
                  readsInPlace() ? 0 : passes * passSteps);
  }

  /// Whether a pointwise convolution is better off without a copy.
  bool readsInPlace() const {
    constexpr int64_t fewBlocks = 4;
    int64_t bytes = inputChannels.getStatic() * getElementBytes(inputElement);
    // Nothing may be read past a row's end, or past the last row.
    return !lastWeights && inputChannels == groups * steps * step &&
           floorMod(pixels, kMatrixSide) == 0 &&
           (blocks <= fewBlocks || bytes <= kCacheLineBytes ||
            bytes == spreadOverSets(bytes));
  }

  /// Few strips need their blocks to give threads equal shares.
  void planTeams() {
    constexpr int64_t enoughItems = 16, smallTeam = 4;
    int64_t others = groups * std::max<int64_t>(strips.getStatic(), 1);
    auto suits = [&] {
      int64_t items = others * blocks / team;
      bool isEven = items % 2 == 0 || !strips.isStatic();
      return blocks % team == 0 &&
             (items >= enoughItems || (team <= smallTeam && isEven));
    };
    for (team = blocks; team > 1 && !suits();)
      --team;
  }

  void moveTo(const Index &number) {
    if (padded) {
      Position at =
          b.delinearize(number, {image[0], ceilDiv(image[1], stripRows)});
      Index row = at[1] * stripRows,
            count = b.min(Index(image[1]) - row, stripRows);
      padded->moveTo(at[0], row, count);
      firstPixel = linearize({at[0], row, 0}, image);
      places = (count - 1) * padded->width + image[2];
    } else {
      firstPixel = number * stripPixels;
      places = b.min(Index(pixels) - firstPixel, stripPixels);
      strip->moveTo(firstPixel, firstPixel + places, group);
    }
    nextStrip = number + 1;
    tiles = b.divide(places + (kTileSide - 1), kTileSide);
    weightLines = b.op<arith::DivUIOp>(
        b.materialize(tiles + (2 * passSteps - 1)), b.materialize(tiles));
  }

  /// Where a tile lies in its strip.
  struct Corner {
    Index block, tile;
  };

  /// Each turn multiplies a tile and finishes the one before, so there is one
  /// more than there are tiles.
  void emitTiles() {
    Value block = b.materialize(firstBlock), zero = b.materialize(0);
    auto takeTurn = [&](const Index &turn, const Emitter::Values &state) {
      Corner now{state[0], state[1]};
      Index count = b.min(places - now.tile * kTileSide, kTileSide);
      emitTurn(turn, now, count, {state[2], state[3]}, state[4]);
      Value goesOn = b.isLess(now.tile + 1, tiles);
      auto pick = [&](const Index &then, const Index &otherwise) {
        return b.op<arith::SelectOp>(goesOn, b.materialize(then),
                                     b.materialize(otherwise));
      };
      return Emitter::Values{pick(now.block, now.block + 1),
                             pick(now.tile + 1, 0), state[0], state[1],
                             b.materialize(count)};
    };
    b.loop(0, tiles * team + 1, {block, zero, block, zero, zero}, takeTurn);
  }

  /// `count` and `waiting` are the places of the two tiles.
  void emitTurn(const Index &turn, const Corner &now, const Index &count,
                const Corner &before, const Index &waiting) {
    Value multiplies = b.isLess(turn, tiles * team);
    matrices->resize(count, channels % kTileSide == 0
                                ? kTileSide
                                : Index(channels) - now.block * kTileSide);
    b.when(multiplies, [&] {
      if (lastWeights)
        copyLastWeights(now.block);
      matrices->clear();
    });
    int64_t share = llvm::divideCeil(kTileSide, passes);

    b.loop(0, passes, [&](const Index &pass) {
      b.when(multiplies, [&] {
        multiply(now, pass);
        prefetchWeights(now, pass);
        prefetchInputs(turn * passes + pass);
      });

      finishPlaces(before, pass * share, b.min((pass + 1) * share, waiting));
    });
    b.when(multiplies, [&] { matrices->store({{sums, 0}, kTileSide}); });
  }

  Index locatePanel(const Index &block, const Index &half) const {
    return (group * packed[2] + block * 2 + half) *
           (steps * kPanelWidth * step);
  }

  /// A pass cannot be shorter than the others, so the last ends in zeros.
  void copyLastWeights(const Index &block) {
    auto type = VectorType::get(kPanelWidth * step, weightElement);
    kernel.refill(lastTag, group * blocks + block, [&] {
      b.loop(0, b.min(Index(packed[2]) - block * 2, 2), [&](const Index &half) {
        auto store = [&](const Index &k, Value vector) {
          b.store(vector, lastWeights,
                  (half * kMaxPassSteps + k) * kPanelWidth * step);
        };
        int64_t present = steps % kMaxPassSteps;
        b.loop(0, present, [&](const Index &k) {
          store(k, b.load(type, weights,
                          locatePanel(block, half) +
                              (k + (steps - present)) * kPanelWidth * step));
        });
        b.loop(present, kMaxPassSteps,
               [&](const Index &k) { store(k, b.zero(type)); });
      });
    });
  }

  void multiply(const Corner &corner, const Index &pass) {
    int64_t pitch = kPanelWidth * step;
    auto locate = [&](int64_t half) {
      Value panel =
          b.address(weights, weightElement,
                    locatePanel(corner.block, half) + pass * passSteps * pitch);
      if (lastWeights)
        panel = b.op<arith::SelectOp>(b.isLess(pass, passes - 1), panel,
                                      b.address(lastWeights, weightElement,
                                                half * kMaxPassSteps * pitch));
      return MatrixProduct::Rows{{panel, 0}, pitch};
    };
    Index place = corner.tile * kTileSide;
    matrices->add(padded
                      ? padded->locate(place, pass)
                      : MatrixProduct::Rows{strip->locate(firstPixel + place) +
                                                pass * passSteps * step,
                                            strip->pitch},
                  {locate(0), locate(1)});
  }

  void prefetchLines(Value base, const Index &offset, const Index &lines) {
    b.loop(0, lines, [&](const Index &line) {
      b.prefetch(base, b.getI8Type(), offset + line * kCacheLineBytes);
    });
  }

  /// A block's tiles share out the fetching of the next block.
  void prefetchWeights(const Corner &corner, const Index &pass) {
    constexpr int64_t minBytes = 64 * 1024, maxStrips = 8;
    if (getWeightBytes() < minBytes || strips.getStatic() > maxStrips)
      return;
    Index done = b.op<arith::MulIOp>(b.materialize(corner.tile * passes + pass),
                                     b.materialize(weightLines));
    prefetchLines(weights,
                  locatePanel(corner.block + 1, 0) *
                          getElementBytes(weightElement) +
                      done * kCacheLineBytes,
                  weightLines);
  }

  /// A strip's passes share out the fetching of the next strip.
  void prefetchInputs(const Index &done) {
    constexpr int64_t maxLines = 32;
    Dim bytes = dimsOf(op.getInput()).product() * getElementBytes(inputElement);
    if (groups != 1 || strips == 1 || estimateSize(bytes) <= kNearBytes)
      return;
    int64_t stripPlaces =
        padded ? stripRows * image[2].getStatic() : stripPixels;
    int64_t stripBytes = stripPlaces * op.getStrides()[0] * op.getStrides()[1] *
                         inputChannels.getStatic() *
                         getElementBytes(inputElement);
    int64_t turns = llvm::divideCeil(stripPlaces, kTileSide) * passes,
            lines =
                llvm::divideCeil(stripBytes, kCacheLineBytes * turns * blocks);
    if (lines <= maxLines)
      prefetchLines(input,
                    nextStrip * stripBytes +
                        (firstBlock * turns + done) * lines * kCacheLineBytes,
                    lines);
  }

  void finishPlaces(const Corner &corner, const Index &begin,
                    const Index &end) {
    b.withPiece(
        corner.block, channels, kTileSide,
        [&](const Index &channel, int64_t count) {
          b.loop(begin, end, [&](const Index &own) {
            Index place = corner.tile * kTileSide + own;
            Tile tile{0, 0,    firstPixel + place, group * channels + channel,
                      1, count};
            if (!padded)
              return finishSums(tile, own);
            Index row = b.divide(place, padded->width),
                  column = place - row * padded->width;
            tile.column = firstPixel + row * image[2] + column;
            b.when(b.isLess(column, image[2]), [&] { finishSums(tile, own); });
          });
        });
  }

  void finishSums(const Tile &tile, const Index &row) {
    if (estimateSize(resultShape.product()) *
            getElementBytes(kernel.getResultElement()) >
        kNearBytes)
      kernel.prefetchResults((tile.column + kTileSide) * resultShape.back() +
                                 tile.channel,
                             tile.channels);
    Value correction = strip ? strip->getCorrection(tile.column) : Value();
    Sums all = startSums(tile);
    for (auto [vector, sum] : llvm::enumerate(all)) {
      sum = add(
          sum, b.load(product.sumType, sums, row * kTileSide + vector * lanes));
      if (correction)
        sum = add(sum, b.splat(correction, lanes));
    }
    finish(tile, all);
  }

  ConvOp op;
  ArrayRef<int64_t> packed;
  int64_t groups, steps, step, channels, blocks, stepBytes;
  TileProduct product;
  /// The input is in one of these two.
  std::optional<PaddedStrip> padded;
  std::optional<Strip> strip;
  std::optional<MatrixProduct> matrices;
  /// Of the result.
  Dims image;
  Dim pixels, strips;
  int64_t passes = 0, passSteps = 0, team = 0, stripRows = 0, stripPixels = 0;
  Value sums, lastWeights, lastTag;
  /// For the item that is being emitted.
  Index group, firstBlock, firstPixel, places, tiles, nextStrip, weightLines;
};
} // namespace

Work nn::cpu::emitMatrixConv(Kernel &kernel, ConvOp op) {
  return MatrixConvEmitter(kernel, op).emit();
}
