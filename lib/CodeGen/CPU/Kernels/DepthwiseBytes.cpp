// A lane holds one channel of several rows, so one instruction multiplies a
// column of the filter. Each column of the input is stacked once, for all the
// tile's pixels that read it.

#include "WindowEmitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// More would gain little, and the code grows with them.
constexpr int64_t kMaxPixels = 16;

namespace {
class StackingEmitter : WindowEmitter {
public:
  StackingEmitter(Kernel &kernel, DepthwiseOp op)
      : WindowEmitter(kernel, op),
        product(b, b.isa.chooseMultiplier(factors), factors.weight, 1),
        depth(product.multiplier.depth), channels(inputChannels.getStatic()) {}

  Work emit() {
    picks = makePicks();
    Dim items = kernel.forEachItem(
        {images, rows.getOutputSize()},
        [&](const Position &item) { emitRow(item[0], item[1]); });
    return {items, 2 * estimateCycles(rows.taps * columns.taps) / depth,
            describe("depthwise"),
            2 * rows.taps * columns.taps * resultShape.product()};
  }

private:
  /// From four channels of each row to a row of each channel. It is hidden from
  /// LLVM, which would find slower ways.
  Value makePicks() {
    std::string bytes(lanes * sizeof(float), INT8_MIN);
    for (int64_t lane = 0; lane < lanes; ++lane)
      for (int64_t row = 0; row < depth; ++row)
        bytes[(lane * depth + row) * sizeof(float) / depth] =
            static_cast<char>(row * 4 + lane % 4);
    return b.hide(b.load(VectorType::get(bytes.size(), b.getI8Type()),
                         b.getData(bytes), 0));
  }

  /// Rows that are missing are zeros in the weights, and so may be anything in
  /// the input.
  Value stackBytes(ArrayRef<Address> sources, int64_t count, bool needsZeros) {
    auto loaded = llvm::map_to_vector(sources, [&](const Address &source) {
      return loadChannels(b.getI8Type(), source.base, source.offset, count);
    });
    if (loaded.size() == 1)
      return b.extend(loaded[0], element, /*isUnsigned=*/true);
    int64_t present = std::ssize(loaded);
    loaded.resize(depth, b.zero(loaded[0].getType()));
    // The instruction picks only within 16 bytes, so those get the same four
    // channels of each row.
    Value words = b.reinterpret(b.join(loaded), element);
    words = b.shuffle(words, words, lanes, [&](int64_t i) {
      return i % 4 < (needsZeros ? depth : present)
                 ? i % 4 * (lanes / 4) + i / 4
                 : -1;
    });
    words = b.reinterpret(b.hide(words), b.getI8Type());
    return LLVM::CallIntrinsicOp::create(b, words.getType(),
                                         b.getStringAttr(b.isa.byteShuffle),
                                         ValueRange{words, picks})
        .getResult(0);
  }

  Value stackWeights(const Tile &tile, int64_t firstRow, int64_t count,
                     int64_t tap) {
    auto sources = llvm::map_to_vector(
        llvm::seq(firstRow, firstRow + count), [&](int64_t row) {
          return Address{weights,
                         tile.channel + (row * columns.taps + tap) * channels};
        });
    if (depth == 4)
      return stackBytes(sources, tile.channels, /*needsZeros=*/true);
    Value stack;
    for (auto [slot, source] : llvm::enumerate(sources)) {
      Value weight =
          loadChannels(weightElement, weights, source.offset, tile.channels);
      // A lone row's upper half meets zeros.
      weight = b.extend(weight, element);
      if (slot == 1)
        weight = b.op<arith::OrIOp>(
            b.op<arith::ShLIOp>(weight, b.like(weight, 16)),
            b.op<arith::AndIOp>(stack, b.like(stack, UINT16_MAX)));
      stack = weight;
    }
    return stack;
  }

  void emitRow(const Index &image, const Index &row) {
    int64_t maxPixels = std::min<int64_t>(
        kMaxPixels, b.isa.registers - 5 - std::min<int64_t>(columns.taps, 3));
    int64_t span = (maxPixels - 1) * columns.stride + columns.getExtent();
    forEachSlidingTile(
        {image, row, 0, 0, 0, 0}, maxPixels,
        [&](Tile tile, ArrayRef<TapGroup> inside) {
          auto tapRows =
              llvm::map_to_vector(llvm::seq(rows.taps), [&](int64_t tapRow) {
                Value first = b.address(input, inputElement,
                                        getInputOffset(tile, tapRow, 0));
                if (!rows.isPadded())
                  return first;
                Index y =
                    row * rows.stride + tapRow * rows.dilation - rows.padBefore;
                return b.op<arith::SelectOp>(
                    b.isLess(y, rows.inputSize), first,
                    b.getData(
                        std::string(span * channels, static_cast<char>(fill))));
              });
          b.forEachPiece(
              channels, lanes, [&](const Index &channel, int64_t count) {
                tile.channel = channel;
                tile.channels = count;
                Sums sums = startSums(tile);
                for (int64_t first = 0; first < rows.taps; first += depth)
                  addRows(tile, inside, first,
                          ArrayRef(tapRows).drop_front(first).take_front(depth),
                          sums);
                finish(tile, sums);
              });
        });
  }

  Value stackColumn(const Tile &tile, ArrayRef<Value> tapRows, int64_t column) {
    auto sources = llvm::map_to_vector(tapRows, [&](Value first) {
      return Address{guardIfNeeded(tile, column,
                                   b.address(first, inputElement,
                                             tile.channel + column * channels)),
                     0};
    });
    return stackBytes(sources, tile.channels, /*needsZeros=*/false);
  }

  void addRows(const Tile &tile, ArrayRef<TapGroup> inside, int64_t firstRow,
               ArrayRef<Value> tapRows, Sums &sums) {
    int64_t count = std::ssize(tapRows);
    uint32_t padding = 0;
    for (int64_t slot = 0; slot < count; ++slot)
      padding |= static_cast<uint32_t>(fill) << (slot * 32 / depth);
    auto taps = llvm::map_to_vector(llvm::seq(columns.taps), [&](int64_t tap) {
      return stackWeights(tile, firstRow, count, tap);
    });
    DenseMap<int64_t, Value> stacks;
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
      for (int64_t tap = 0; tap < columns.taps; ++tap) {
        int64_t column = pixel * columns.stride + tap * columns.dilation;
        bool isInside = llvm::any_of(inside, [&](TapGroup group) {
          return tap >= group.firstTap && tap < group.endTap &&
                 pixel >= group.firstPixel && pixel < group.endPixel;
        });
        Value &stack = stacks[column];
        if (!stack)
          stack = isInside ? stackColumn(tile, tapRows, column)
                           : b.like(sums[pixel], padding);
        if (isInside || fill != 0)
          product.multiplyAdd(sums[pixel], stack, taps[tap],
                              /*isCrowded=*/false);
      }
    }
  }

  TileProduct product;
  int64_t depth, channels;
  Value picks;
};
} // namespace

Work nn::cpu::emitDepthwiseBytes(Kernel &kernel, DepthwiseOp op) {
  return StackingEmitter(kernel, op).emit();
}
