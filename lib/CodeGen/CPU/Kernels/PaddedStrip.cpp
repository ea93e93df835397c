#include "PaddedStrip.h"

#include "Factors.h"
#include "Strip.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// Half of L2.
constexpr int64_t kMaxBytes = 1 << 20;

PaddedStrip::PaddedStrip(Kernel &kernel, ConvOp op, Operand staged)
    : kernel(kernel), b(kernel.b), op(op), staged(staged),
      down(WindowAxis::of(op, 0)), across(WindowAxis::of(op, 1)),
      planes(std::min(down.stride, down.getExtent())),
      extraRows((down.getExtent() - 1) / down.stride),
      channels(shapeOf(op.getInput())[3]),
      size(getElementBytes(getMemoryType(b, staged))) {}

std::optional<PaddedStrip> PaddedStrip::plan(Kernel &kernel, ConvOp op,
                                             Operand staged) {
  constexpr int64_t minSteps = 6;
  PaddedStrip strip(kernel, op, staged);
  const WindowAxis &across = strip.across;
  int64_t step = shapeOf(op.getWeights())[7];
  if (!dimsOf(op.getInput()).dropFront().isStatic() ||
      strip.down.taps * across.taps == 1 || shapeOf(op.getWeights())[1] != 1 ||
      op.getWeightOffset() != 0 || strip.channels % step != 0)
    return std::nullopt;
  int64_t bytes = strip.channels * strip.size;
  if (bytes % kCacheLineBytes == 0)
    bytes = spreadOverSets(bytes);
  else if (across.dilation == 1)
    strip.tapsInRun = across.taps;
  strip.pitch = bytes / strip.size;
  int64_t run = strip.tapsInRun * strip.channels / step,
          columns = across.getOutputSize().getStatic();
  strip.steps = run / llvm::divideCeil(run, kMaxPassSteps);
  strip.width = columns + (across.getExtent() - 1) / across.stride;
  if (run % strip.steps != 0 || strip.steps < minSteps ||
      2 * strip.width > 3 * columns || !strip.fits(1))
    return std::nullopt;
  return strip;
}

Dim PaddedStrip::countBytes(int64_t rows) const {
  return Dim(planes) * (rows + extraRows) * width * across.stride * pitch *
         size;
}

bool PaddedStrip::fits(int64_t rows) const {
  return countBytes(rows).isStatic() &&
         countBytes(rows).getStatic() <= kMaxBytes;
}

int64_t PaddedStrip::allocate(int64_t places) {
  int64_t rows = down.getOutputSize().getStatic(),
          strips = llvm::divideCeil(rows * width, places);
  capacity = llvm::divideCeil(rows, strips);
  while (!fits(capacity))
    capacity = llvm::divideCeil(capacity, 2);
  // The last matrix reads past the last place, and drops those sums.
  memory = kernel.allocate(countBytes(capacity).getStatic() +
                           kMatrixSide * across.stride * pitch * size);
  tag = kernel.makeTags();
  return capacity;
}

void PaddedStrip::moveTo(const Index &image, const Index &firstRow,
                         const Index &count) {
  kernel.refill(tag, image * down.getOutputSize() + firstRow, [&] {
    b.loop(0, count + extraRows, [&](const Index &row) {
      b.loop(0, planes, [&](const Index &plane) {
        copyRow(image, (firstRow + row) * down.stride + plane - down.padBefore,
                (plane * (capacity + extraRows) + row) * width * across.stride);
      });
    });
  });
}

void PaddedStrip::copyRow(const Index &image, const Index &y,
                          const Index &target) {
  Operand stored = getFactors(op).input;
  Type element = getMemoryType(b, stored);
  Value padding = b.getData(std::string(channels * getElementBytes(element),
                                        static_cast<char>(op.getFill())));
  b.loop(0, width * across.stride, [&](const Index &column) {
    Index x = column - across.padBefore;
    Value source = b.op<arith::SelectOp>(
        b.op<arith::AndIOp>(b.isLess(y, down.inputSize),
                            b.isLess(x, across.inputSize)),
        b.address(kernel.pointers.at(op.getInput()), element,
                  linearize({image, y, x, 0}, dimsOf(op.getInput()))),
        padding);
    copyInputs(b, {source, 0}, stored, {memory, (target + column) * pitch},
               staged, channels);
  });
}

MatrixProduct::Rows PaddedStrip::locate(const Index &place, const Index &pass) {
  int64_t depth = steps * shapeOf(op.getWeights())[7];
  SmallVector<double> offsets;
  for (int64_t y = 0; y < down.getExtent(); y += down.dilation) {
    int64_t row = y % down.stride * (capacity + extraRows) + y / down.stride;
    for (int64_t x = 0; x < across.getExtent();
         x += tapsInRun * across.dilation)
      for (int64_t k = 0; k < tapsInRun * channels; k += depth)
        offsets.push_back((row * width * across.stride + x) * pitch + k);
  }
  Index offset = b.op<arith::IndexCastUIOp>(
      b.getIndexType(), b.lookUp(b.getI32Type(), offsets, pass));
  return {{memory, place * across.stride * pitch + offset},
          across.stride * pitch};
}
