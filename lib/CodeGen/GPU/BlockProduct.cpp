// Products with weights that are quantised in blocks. Codes become floats in
// registers, so the device holds and reads only the packed weights. The input
// is never rounded.

#include "TiledProduct.h"

#include "CodeGen/Kernel/Window.h"

using namespace mlir;
using namespace nn;
using kernel::kPanelWidth;

namespace {
class BlockProduct : public TiledProduct {
public:
  BlockProduct(GpuKernel &b, kernel::BlockProductOp op)
      : TiledProduct(b, b.getF32Type()), op(op), bits(op.getBits()),
        perWord(32 / bits), words(shapeOf(op.getCodes())[1]),
        blocks(shapeOf(op.getScales())[1]) {
    pixels = dimsOf(op.getInput())[0];
    depth = dimsOf(op.getInput())[1];
    channels = dimsOf(op).back();
    inputRun = weightRun = kGpuVector;
  }

  // A group takes a row and a panel. Its slices share out the words, so that
  // it reads the panel in order.
  Dim emitRows() {
    int64_t slices = b.target.threads / kPanelWidth;
    Dims grid{floorDiv(channels, kPanelWidth), pixels};
    GpuKernel::Position at = b.split(b.group, grid);
    Int slice = b.thread / kPanelWidth,
        channel = at[0] * kPanelWidth + b.thread % kPanelWidth;
    Operation *addition = nullptr;
    auto addWord = [&](Int i, Values sum) {
      Int word = i * slices + slice;
      Value isInside = word < words;
      Word packed = loadWords(isInside, word, channel, 1).front();
      Value part = b.real(0);
      for (auto [k, input] : llvm::enumerate(
               loadInputs(isInside, at[1], word * perWord, perWord)))
        part = b.multiplyAdd(input, decode(packed, b.number(k)), part);
      sum[0] = b.add(sum[0], b.op<arith::MulFOp>(part, packed.scale));
      addition = sum[0].getDefiningOp();
      return sum;
    };
    Value sum = b.loop(ceilDiv(words, slices), b.real(0), addWord).front();
    sum = b.combineAcross(sum, addition, slices, kPanelWidth);
    b.when(slice < 1, [&] { finish(at[1], channel, sum); });
    return grid.product();
  }

private:
  struct Word {
    Value codes, scale, zeroPoint;
  };

  /// Of `count` neighbouring channels. Their scales are zero unless `isInside`.
  SmallVector<Word> loadWords(Value isInside, Int word, Int channel,
                              int64_t count) {
    auto load = [&](Value panels, Int row) {
      Int offset =
          (channel / kPanelWidth * shapeOf(panels)[1] + row) * kPanelWidth +
          channel % kPanelWidth;
      return b.loadRun(isInside, b.getMemory(panels), offset, count);
    };
    Int block = word / (words / blocks);
    Values codes = load(op.getCodes(), word),
           scales = load(op.getScales(), block),
           zeros =
               op.getZeroPoints() ? load(op.getZeroPoints(), block) : Values();
    return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) {
      return Word{codes[i], b.widen(scales[i], element),
                  zeros.empty()
                      ? b.number(1 << (bits - 1)).value
                      : b.op<arith::ExtUIOp>(b.getI32Type(), zeros[i])};
    });
  }

  /// Code `k` of the word, less its zero point.
  Value decode(const Word &word, Int k) {
    Value moved =
        b.op<arith::ShRUIOp>(word.codes, (k % 4 * 8 + k / 4 * bits).value);
    Value code = b.op<arith::AndIOp>(moved, b.number((1 << bits) - 1).value);
    return b.op<arith::SIToFPOp>(element,
                                 b.op<arith::SubIOp>(code, word.zeroPoint));
  }

  Values loadInputs(Value isInside, Int pixel, Int k, int64_t count) override {
    return b.loadRun(isInside, b.getMemory(op.getInput()), pixel * depth + k,
                     count);
  }

  Values loadWeights(Value isInside, Int k, Int channel,
                     int64_t count) override {
    return llvm::map_to_vector(loadWords(isInside, k / perWord, channel, count),
                               [&](const Word &word) {
                                 return b.op<arith::MulFOp>(
                                     decode(word, k % perWord), word.scale);
                               });
  }

  void finish(Int pixel, Int channel, Value sum) override {
    if (op.getBias())
      sum = b.add(b.load(b.getMemory(op.getBias()), channel), sum);
    b.finish(pixel * channels + channel, sum);
  }

  kernel::BlockProductOp op;
  int64_t bits, perWord, words, blocks;
};
} // namespace

Dim nn::emitGpuBlockTiles(GpuKernel &b, kernel::BlockProductOp op) {
  return BlockProduct(b, op).emit();
}

Dim nn::emitGpuBlockRows(GpuKernel &b, kernel::BlockProductOp op) {
  return BlockProduct(b, op).emitRows();
}
