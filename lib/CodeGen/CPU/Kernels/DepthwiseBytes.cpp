// A lane holds one channel of several rows, so one instruction multiplies a
// column of the filter. A row that is left over stacks its columns instead. The
// input is stacked once for all the tile's pixels, and the weights once for
// each thread.

#include "WindowEmitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// More would gain little, and the code grows with them.
constexpr int64_t kMaxPixels = 16;

namespace {
/// The taps that one instruction multiplies, each as its row and its column. A
/// column that the filter does not have stands for a weight of zero.
using Stack = SmallVector<std::pair<int64_t, int64_t>, 4>;

class StackingEmitter : WindowEmitter {
public:
  StackingEmitter(Kernel &kernel, DepthwiseOp op)
      : WindowEmitter(kernel, op),
        product(b, b.isa.chooseMultiplier(factors), factors.weight, 1),
        depth(product.multiplier.depth), channels(inputChannels.getStatic()),
        maxPixels(std::min<int64_t>(kMaxPixels,
                                    b.isa.registers - 5 -
                                        std::min<int64_t>(columns.taps, 3))) {}

  Work emit() {
    picks = makePicks();
    for (int64_t pixel = 0; pixel < maxPixels; ++pixel)
      for (int64_t row = 0; row < rows.taps; row += depth)
        for (const Stack &stack : getStacks(pixel, row))
          slots.try_emplace(stack, slots.size());
    stackedWeights = kernel.allocate(llvm::alignTo(channels, lanes) *
                                     slots.size() * sizeof(int32_t));
    kernel.refill(kernel.makeTags(), 0, [&] { stackAllWeights(); });
    Dim items = kernel.forEachItem(
        {images, rows.getOutputSize()},
        [&](const Position &item) { emitRow(item[0], item[1]); });
    return {items, 2 * estimateCycles(rows.taps * columns.taps) / depth,
            describe("depthwise"),
            2 * rows.taps * columns.taps * resultShape.product()};
  }

private:
  /// Those that a tile's pixel has in the rows from `firstRow` on.
  SmallVector<Stack> getStacks(int64_t pixel, int64_t firstRow) {
    int64_t count = std::min(depth, rows.taps - firstRow);
    SmallVector<Stack> stacks;
    if (count > 1) {
      for (int64_t column = 0; column < columns.taps; ++column)
        stacks.push_back(
            llvm::map_to_vector<4>(llvm::seq(count), [&](int64_t i) {
              return std::pair(firstRow + i, column);
            }));
      return stacks;
    }
    // They start at the same input columns for every pixel.
    for (int64_t column = -(pixel * columns.stride / columns.dilation % depth);
         column < columns.taps; column += depth)
      stacks.push_back(llvm::map_to_vector<4>(llvm::seq(depth), [&](int64_t i) {
        return std::pair(firstRow, column + i);
      }));
    return stacks;
  }

  /// Whether 16 bytes hold all of a stack's channels.
  bool isNarrow() const { return lanes * depth <= 16; }

  /// From four channels of each row to a row of each channel. It is hidden from
  /// LLVM, which would find slower ways.
  Value makePicks() {
    std::string bytes(lanes * sizeof(float), INT8_MIN);
    for (int64_t lane = 0; lane < lanes; ++lane)
      for (int64_t row = 0; row < depth; ++row)
        bytes[(lane * depth + row) * sizeof(float) / depth] = static_cast<char>(
            isNarrow() ? row * lanes + lane : row * 4 + lane % 4);
    return b.hide(b.load(VectorType::get(bytes.size(), b.getI8Type()),
                         b.getData(bytes), 0));
  }

  /// Of a vector of bytes from each row. The rest of a lane may be anything.
  Value stackBytes(Emitter::Values parts) {
    int64_t present = std::ssize(parts);
    if (present == 1)
      return b.extend(parts[0], element, /*isUnsigned=*/true);
    // The instruction picks only within 16 bytes, so those get the same
    // channels of each row.
    Value words;
    if (isNarrow()) {
      // A load repeats its bytes for nothing.
      for (Value &part : parts)
        part = b.hide(
            b.reinterpret(b.splat(b.op<vector::ExtractOp>(
                                      b.reinterpret(part, b.getI64Type()), 0),
                                  lanes / 2),
                          element));
      words = b.shuffle(parts[0], parts[1], lanes,
                        [&](int64_t i) { return i + i / 2 % 2 * lanes; });
    } else {
      parts.resize(depth, b.zero(parts[0].getType()));
      words = b.reinterpret(b.join(parts), element);
      words = b.shuffle(words, words, lanes, [&](int64_t i) {
        return i % 4 < present ? i % 4 * (lanes / 4) + i / 4 : -1;
      });
    }
    words = b.reinterpret(b.hide(words), b.getI8Type());
    return LLVM::CallIntrinsicOp::create(b, words.getType(),
                                         b.getStringAttr(b.isa.byteShuffle),
                                         ValueRange{words, picks})
        .getResult(0);
  }

  Index locateWeights(const Index &channel, const Stack &stack) {
    return channel * std::ssize(slots) + slots.at(stack) * lanes;
  }

  void stackAllWeights() {
    int64_t bits = 32 / depth;
    b.forEachPiece(channels, lanes, [&](const Index &channel, int64_t count) {
      for (const Stack &stack : llvm::make_first_range(slots)) {
        Value all = b.zero(product.sumType);
        for (auto [i, tap] : llvm::enumerate(stack)) {
          auto [row, column] = tap;
          if (column < 0 || column >= columns.taps)
            continue;
          Value weight = b.extend(
              loadChannels(weightElement, weights,
                           channel + (row * columns.taps + column) * channels,
                           count),
              element);
          weight = b.op<arith::AndIOp>(weight, b.like(weight, (1 << bits) - 1));
          all = b.op<arith::OrIOp>(
              all, b.op<arith::ShLIOp>(weight, b.like(weight, i * bits)));
        }
        b.store(all, stackedWeights, locateWeights(channel, stack));
      }
    });
  }

  void emitRow(const Index &image, const Index &row) {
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
                  addRows(tile, findColumns(tile, inside), tapRows, first,
                          sums);
                finish(tile, sums);
              });
        });
  }

  /// Whether each input column that the tile reads may lie in the image.
  using Columns = std::map<int64_t, bool>;

  Columns findColumns(const Tile &tile, ArrayRef<TapGroup> inside) {
    Columns found;
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel)
      for (int64_t tap = 0; tap < columns.taps; ++tap)
        found[pixel * columns.stride + tap * columns.dilation] =
            llvm::any_of(inside, [&](TapGroup group) {
              return tap >= group.firstTap && tap < group.endTap &&
                     pixel >= group.firstPixel && pixel < group.endPixel;
            });
    return found;
  }

  /// Null if all of it is zero.
  Value stackInputs(const Tile &tile, const Columns &read,
                    ArrayRef<Value> tapRows, int64_t pixel,
                    const Stack &stack) {
    Value padding = b.like(b.zero(VectorType::get(lanes, b.getI8Type())),
                           static_cast<int8_t>(fill));
    Emitter::Values parts;
    for (auto [i, place] : llvm::enumerate(stack)) {
      auto [row, tap] = place;
      int64_t column = pixel * columns.stride + tap * columns.dilation;
      if (!read.contains(column))
        continue;
      parts.resize(i + 1, padding);
      if (read.at(column))
        parts[i] = loadChannels(
            b.getI8Type(),
            guardIfNeeded(tile, column,
                          b.address(tapRows[row], inputElement,
                                    tile.channel + column * channels)),
            0, tile.channels);
    }
    if (llvm::count(parts, padding) < std::ssize(parts))
      return stackBytes(parts);
    uint32_t filled = fill * (depth == 2 ? 0x10001U : 0x1010101U);
    return fill == 0
               ? Value()
               : b.like(b.zero(product.sumType), static_cast<int32_t>(filled));
  }

  void addRows(const Tile &tile, const Columns &read, ArrayRef<Value> tapRows,
               int64_t firstRow, Sums &sums) {
    std::map<int64_t, Value> inputsByColumn;
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
      for (const Stack &stack : getStacks(pixel, firstRow)) {
        auto [inputs, isNew] = inputsByColumn.try_emplace(
            pixel * columns.stride + stack[0].second * columns.dilation);
        if (isNew)
          inputs->second = stackInputs(tile, read, tapRows, pixel, stack);
        if (inputs->second)
          product.multiplyAdd(sums[pixel], inputs->second,
                              b.load(product.sumType, stackedWeights,
                                     locateWeights(tile.channel, stack)),
                              /*isCrowded=*/false);
      }
    }
  }

  TileProduct product;
  int64_t depth, channels, maxPixels;
  /// Where each stack's weights lie, among those of a vector of channels.
  std::map<Stack, int64_t> slots;
  Value picks, stackedWeights;
};
} // namespace

Work nn::cpu::emitDepthwiseBytes(Kernel &kernel, DepthwiseOp op) {
  return StackingEmitter(kernel, op).emit();
}
