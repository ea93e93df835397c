// A work item is a strip of rows by two panels. Codes are unpacked in
// registers: to bytes, whose sums are scaled after each block, or else to
// floats. A lone row takes one panel at a time, and so streams the weights in
// order.

#include "Factors.h"
#include "QuantizedRows.h"

#include "CodeGen/Kernel/Window.h"
#include <numeric>

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

constexpr int64_t kRowsInStrip = 48, kChannelsInItem = 2 * kPanelWidth;
/// The inner loop's body, in which sums of 16 bits cannot overflow.
constexpr int64_t kCodesInPass = 32;
constexpr int64_t kBytesAhead = 4096;

namespace {
class BlockProductEmitter {
public:
  BlockProductEmitter(Kernel &kernel, BlockProductOp op)
      : kernel(kernel), b(kernel.b), op(op), lanes(b.isa.lanes),
        bits(op.getBits()), rows(dimsOf(op.getInput())[0]),
        depth(shapeOf(op.getInput())[1]), words(shapeOf(op.getCodes())[1]),
        blocks(shapeOf(op.getScales())[1]), blockSize(depth / blocks),
        passSize(std::gcd(blockSize, kCodesInPass)),
        floats(VectorType::get(lanes, b.getF32Type())),
        integers(floats.clone(b.getI32Type())),
        product(b, chooseMultiplier(), chooseMultiplier().weight,
                chooseMultiplier().depth) {
    int usualZero = (1 << (bits - 1)) - getCodeShift();
    if (product.multiplier.depth > 1)
      quantized.emplace(
          kernel,
          std::min(kRowsInStrip,
                   rows.isStatic() ? rows.getStatic() : kRowsInStrip),
          depth, blockSize,
          op.getZeroPoints() ? std::nullopt : std::optional(usualZero));
    tileRows = !quantized
                   ? std::max<int64_t>(product.getMaxPixels(2) / 4, 1) * 4
               : b.isa.registers < 32 ? 4
                                      : 6;
  }

  Work emit() {
    int64_t channels = shapeOf(op).back();
    Dim items = kernel.forEachItem(
        {ceilDiv(rows, kRowsInStrip), channels / kChannelsInItem},
        [&](const Position &item) {
          firstRow = item[0] * kRowsInStrip;
          emitItem(rows.isStatic() && rows.getStatic() <= kRowsInStrip
                       ? Index(rows)
                       : b.min(Index(rows) - firstRow, kRowsInStrip),
                   item[1] * 2);
        });
    Dim products = rows * depth * channels;
    return {.items = items,
            .cycles =
                0.6 * estimateSize(products) / lanes / product.multiplier.depth,
            .name = "blocks of " + formatList({Dim(depth)}),
            .operations = products * 2,
            .leastCycles =
                getByteSize(op.getCodes().getType()) / kBytesPerCycle};
  }

private:
  /// The rows count from the strip's first.
  struct Tile {
    Position rows;
    Index panel;
    /// From the panel's start.
    Index channel;
    int64_t vectors;
  };

  const Multiplier &chooseMultiplier() {
    const Multiplier &best = b.isa.chooseMultiplier(getFactors(op, b.isa));
    return best.depth == 4
               ? best
               : b.isa.chooseMultiplier({Operand::F32, Operand::F32});
  }
  /// What codes lose, to be signed bytes.
  int getCodeShift() {
    return bits == 8 && product.multiplier.input == Operand::S8 ? 128 : 0;
  }

  void emitItem(const Index &count, const Index &panel) {
    if (quantized)
      quantized->moveTo(kernel.pointers.at(op.getInput()), firstRow, count);
    // A last tile repeats its last row, unless it is mostly empty.
    int64_t mostLone = tileRows / 3;
    Index tiles = b.divide(count + (tileRows - 1 - mostLone), tileRows);
    b.loop(0, tiles, [&](const Index &tile) {
      Position own;
      for (int64_t row = 0; row < tileRows; ++row)
        own.push_back(b.min(tile * tileRows + row, count - 1));
      b.loop(0, kChannelsInItem / (2 * lanes), [&](const Index &part) {
        Index next = b.divide(part * (2 * lanes), kPanelWidth);
        emitTile(
            {own, panel + next, part * (2 * lanes) - next * kPanelWidth, 2});
      });
    });
    b.loop(b.min(tiles * tileRows, count), count, [&](const Index &row) {
      b.loop(0, 2, [&](const Index &next) {
        emitTile({{row}, panel + next, 0, kPanelWidth / lanes});
      });
    });
  }

  /// In a tensor of panels that each have `length` rows.
  Index locate(const Tile &tile, int64_t vector, const Index &row,
               int64_t length) {
    return ((tile.panel + vector * lanes / kPanelWidth) * length + row) *
               kPanelWidth +
           tile.channel + vector * lanes % kPanelWidth;
  }

  Value loadCodes(const Tile &tile, int64_t vector, const Index &word) {
    Value codes = kernel.pointers.at(op.getCodes());
    Index offset = locate(tile, vector, word, words);
    if (vector * lanes % kPanelWidth == 0)
      b.prefetch(codes, b.getI32Type(),
                 offset + (tile.rows.size() == 1 ? kBytesAhead / 4
                                                 : words * kChannelsInItem));
    return b.load(integers, codes, offset);
  }

  Value loadScales(const Tile &tile, int64_t vector, const Index &block) {
    Operand stored = getOperand(elementTypeOf(op.getScales()));
    Type element = getMemoryType(b, stored);
    Value scales = kernel.pointers.at(op.getScales());
    Index offset = locate(tile, vector, block, blocks);
    if (vector * lanes % kPanelWidth == 0)
      b.prefetch(scales, element, offset + blocks * kChannelsInItem);
    return convert(b, b.load(floats.clone(element), scales, offset), stored,
                   Operand::F32);
  }

  Value loadZeroPoints(const Tile &tile, int64_t vector, const Index &block) {
    if (!op.getZeroPoints())
      return b.like(b.zero(floats), 1 << (bits - 1));
    Value bytes = b.load(floats.clone(b.getI8Type()),
                         kernel.pointers.at(op.getZeroPoints()),
                         locate(tile, vector, block, blocks));
    return b.op<arith::SIToFPOp>(
        floats, b.extend(bytes, b.getI32Type(), /*isUnsigned=*/true));
  }

  Value shiftRight(Value word, int64_t amount) {
    return amount ? b.op<arith::ShRUIOp>(word, b.like(word, amount)) : word;
  }
  Value mask(Value word, uint32_t kept) {
    return b.op<arith::AndIOp>(word, b.like(word, static_cast<int32_t>(kept)));
  }

  /// Calls `body` with the first code of each pass over a block, and its first
  /// word.
  Sums
  forEachPass(const Index &block, const Sums &initial,
              function_ref<void(const Index &, const Index &, Sums &)> body) {
    return b.loop(
        0, blockSize / passSize, initial, [&](const Index &pass, Sums sums) {
          body(block * blockSize + pass * passSize,
               block * (words / blocks) + pass * (passSize * bits / 32), sums);
          return sums;
        });
  }

  void emitTile(const Tile &tile) {
    int64_t height = std::ssize(tile.rows);
    // A lone row of floats needs more sums in flight.
    int64_t chains =
        height == 1 && !quantized ? std::max<int64_t>(4 / tile.vectors, 1) : 1;
    Sums sums =
        b.loop(0, blocks, Sums(chains * height * tile.vectors, b.zero(floats)),
               [&](const Index &block, Sums sums) {
                 return quantized ? addBytes(tile, block, std::move(sums))
                                  : addFloats(tile, block, sums);
               });
    for (auto [i, row] : llvm::enumerate(tile.rows)) {
      Position position = b.delinearize(firstRow + row, dimsOf(op).dropBack());
      position.emplace_back();
      for (int64_t vector = 0; vector < tile.vectors; ++vector) {
        Index channel =
            tile.panel * kPanelWidth + tile.channel + vector * lanes;
        Value sum = sums[vector * height + i];
        for (int64_t chain = 1; chain < chains; ++chain)
          sum = b.op<arith::AddFOp>(sum, sums[chain * tile.vectors + vector]);
        if (op.getBias())
          sum = b.op<arith::AddFOp>(
              sum, b.load(floats, kernel.pointers.at(op.getBias()), channel));
        position.back() = channel + Index::lane();
        kernel.finish(position, lanes, sum);
      }
    }
  }

  /// Code `k` of a word, less its zero point. Among the low bits of a float of
  /// the right exponent, a code is a whole number, and needs no shift.
  Value toFloats(Value word, int64_t k, Value zeroPoints) {
    int64_t place = k % 4 * 8 + k / 4 * bits;
    float carrier = std::ldexp(1.0F, 23 - static_cast<int>(place % 16));
    word = mask(shiftRight(word, place / 16 * 16), ((1U << bits) - 1)
                                                       << place % 16);
    word =
        b.op<arith::OrIOp>(word, b.like(word, std::bit_cast<int32_t>(carrier)));
    return b.op<arith::SubFOp>(
        b.reinterpret(word, b.getF32Type()),
        b.op<arith::AddFOp>(zeroPoints, b.like(zeroPoints, carrier)));
  }

  Sums addFloats(const Tile &tile, const Index &block, const Sums &totals) {
    int64_t height = std::ssize(tile.rows), perWord = 32 / bits;
    Sums scales, zeroPoints;
    for (int64_t vector = 0; vector < tile.vectors; ++vector) {
      scales.push_back(loadScales(tile, vector, block));
      zeroPoints.push_back(loadZeroPoints(tile, vector, block));
    }
    return b.loop(
        0, blockSize / perWord, totals, [&](const Index &word, Sums sums) {
          Sums codes, weights(tile.vectors);
          for (int64_t vector = 0; vector < tile.vectors; ++vector)
            codes.push_back(
                loadCodes(tile, vector, block * (words / blocks) + word));
          for (int64_t k = 0; k < perWord; ++k) {
            for (auto [vector, weight] : llvm::enumerate(weights))
              weight = b.op<arith::MulFOp>(
                  toFloats(codes[vector], k, zeroPoints[vector]),
                  scales[vector]);
            for (auto [i, row] : llvm::enumerate(tile.rows)) {
              Value x = b.splat(
                  b.load(b.getF32Type(), kernel.pointers.at(op.getInput()),
                         (firstRow + row) * depth + block * blockSize +
                             word * perWord + k),
                  lanes);
              for (auto [vector, weight] : llvm::enumerate(weights))
                product.multiplyAdd(
                    sums[((k * tile.vectors + vector) * height + i) %
                         sums.size()],
                    x, weight, /*isCrowded=*/height > 1);
            }
          }
          return sums;
        });
  }

  /// Four neighbouring codes in each lane, as bytes.
  Value toBytes(Value word, int64_t step) {
    if (getCodeShift())
      return b.op<arith::XOrIOp>(
          word, b.like(word, static_cast<int32_t>(0x80808080)));
    return bits == 8 ? word
                     : mask(shiftRight(word, step * bits),
                            ((1U << bits) - 1) * 0x01010101);
  }

  Sums addBytes(const Tile &tile, const Index &block, Sums totals) {
    int64_t height = std::ssize(tile.rows), stepsInWord = 8 / bits;
    Sums dots;
    for (int64_t vector = 0; vector < tile.vectors; ++vector)
      for (const Index &row : tile.rows)
        dots.push_back(op.getZeroPoints()
                           ? b.zero(integers)
                           : quantized->getCorrection(row, block));
    dots = forEachPass(
        block, dots, [&](const Index &first, const Index &word, Sums &sums) {
          Sums codes(tile.vectors), weights(tile.vectors), pairs(sums.size());
          for (int64_t step = 0; step < passSize / 4; ++step) {
            for (auto [vector, weight] : llvm::enumerate(weights)) {
              if (step % stepsInWord == 0)
                codes[vector] =
                    loadCodes(tile, vector, word + step / stepsInWord);
              weight = toBytes(codes[vector], step % stepsInWord);
            }
            for (auto [i, row] : llvm::enumerate(tile.rows)) {
              Value x = quantized->getFourBytes(row, first, step);
              for (auto [vector, weight] : llvm::enumerate(weights)) {
                if (product.multiplier.accumulates)
                  product.multiplyAdd(sums[vector * height + i], weight, x,
                                      /*isCrowded=*/height > 1);
                else
                  product.addPairs(pairs[vector * height + i], weight, x,
                                   /*isCrowded=*/height > 1);
              }
            }
          }
          for (auto [sum, narrow] : llvm::zip(sums, pairs))
            if (narrow)
              sum = b.op<arith::AddIOp>(sum, product.widenPairs(narrow));
        });

    for (int64_t vector = 0; vector < tile.vectors; ++vector) {
      Value scales = loadScales(tile, vector, block), offsets;
      if (op.getZeroPoints())
        offsets = b.op<arith::MulFOp>(
            scales, b.op<arith::SubFOp>(b.like(scales, getCodeShift()),
                                        loadZeroPoints(tile, vector, block)));
      for (auto [i, row] : llvm::enumerate(tile.rows)) {
        Value &total = totals[vector * height + i];
        total = b.multiplyAdd(
            b.op<arith::SIToFPOp>(floats, dots[vector * height + i]),
            b.op<arith::MulFOp>(scales, quantized->getScale(row, block)),
            total);
        if (offsets)
          total = b.multiplyAdd(offsets, quantized->getCorrection(row, block),
                                total);
      }
    }
    return totals;
  }

  Kernel &kernel;
  Emitter &b;
  BlockProductOp op;
  int64_t lanes, bits;
  Dim rows;
  int64_t depth, words, blocks, blockSize, passSize, tileRows;
  VectorType floats, integers;
  TileProduct product;
  /// Null where it multiplies floats.
  std::optional<QuantizedRows> quantized;
  /// Of the strip that is being emitted.
  Index firstRow;
};
} // namespace

Work nn::cpu::emitBlockProduct(Kernel &kernel, BlockProductOp op) {
  return BlockProductEmitter(kernel, op).emit();
}
