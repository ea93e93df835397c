// A convolution is a matrix product whose left side, pixels by taps and
// channels, is gathered from the image on its way into shared memory.

#include "TiledProduct.h"

#include "CodeGen/Kernel/Window.h"

#include <map>

using namespace mlir;
using namespace nn;
using kernel::kPanelWidth;

/// A loaded input in the type of the sums, or else the padding.
template <typename Op>
static Value widenInput(GpuKernel &b, Op op, Value isInside, Value value) {
  Type sum = elementTypeOf(op);
  value = op.getIsUnsigned() ? b.op<arith::ExtUIOp>(sum, value)
                             : b.widen(value, sum);
  return op.getFill() == 0
             ? value
             : b.select(isInside, value, b.number(op.getFill()).value);
}

namespace {
/// What a convolution's taps read, along one axis.
struct Sliding : kernel::WindowAxis {
  template <typename Op>
  Sliding(Op op, int axis) : WindowAxis(of(op, axis)) {}

  Int getOrigin(Int output) const { return output * stride + -padBefore; }
  Value narrow(GpuKernel &b, Value isInside, Int place) const {
    return isPadded() ? b.both(place < inputSize, isInside) : isInside;
  }
};

class Convolution : public TiledProduct {
public:
  Convolution(GpuKernel &b, kernel::ConvOp op)
      : TiledProduct(b, elementTypeOf(op)), op(op),
        packed(dimsOf(op.getWeights())), rows(op, 0), columns(op, 1),
        groups(packed[1]), step(packed[7].getStatic()),
        inputChannels(dimsOf(op.getInput())[3]),
        groupChannels(floorDiv(inputChannels, groups)),
        tapDepth(op.getWindow() ? groupChannels : packed[5] * step),
        terms(countElements(op.getTaps()) * tapDepth) {
    batch = packed.takeFront(2);
    pixels = packed[0] == 1 ? dimsOf(op).dropBack().product()
                            : rows.getOutputSize() * columns.getOutputSize();
    channels = floorDiv(dimsOf(op).back(), groups);
    hasWords = step == 4 && !op.getIsUnsigned();
    depth = hasWords ? ceilDiv(terms, step) : terms;
    weightOffset = hasWords ? op.getWeightOffset() : 0;
    mayRound = op.getMayRound() && elementTypeOf(op.getWeights()).isF16();
    hasRuns = isMultiple(groupChannels, kGpuVector);
    inputRun = hasRuns && !hasWords ? kGpuVector : 1;
    weightRun = step == 1 ? kGpuVector : 1;
  }

private:
  /// Where term `k` of a pixel lies. `isInside` also says that it is no
  /// padding.
  Int locate(Value &isInside, Int pixel, Int k) {
    GpuKernel::Position tap = b.split(k, {rows.taps, columns.taps, tapDepth});
    if (tapDepth != groupChannels)
      isInside = b.both(tap[2] < groupChannels, isInside);
    pixel = place[0] * pixels + pixel;
    Int first = place[1] * groupChannels;
    if (rows.isPointwise() && columns.isPointwise())
      return pixel * inputChannels + first + k;
    GpuKernel::Position at =
        b.split(pixel, {dimsOf(op.getInput())[0], rows.getOutputSize(),
                        columns.getOutputSize()});
    Int y = rows.getOrigin(at[1]), x = columns.getOrigin(at[2]);
    Int down = tap[0] * rows.dilation, across = tap[1] * columns.dilation;
    isInside =
        columns.narrow(b, rows.narrow(b, isInside, y + down), x + across);
    // The first part is the same in every pass, and the second for each pixel.
    Int origin =
        ((at[0] * rows.inputSize + y) * columns.inputSize + x) * inputChannels +
        first;
    return origin +
           ((down * columns.inputSize + across) * inputChannels + tap[2]);
  }

  /// Past the depth its bytes are zero, for the sake of the weights' offset.
  Value loadInputWord(Value isWanted, Int pixel, Int k) {
    Value memory = b.getMemory(op.getInput());
    auto pad = [&](Value isInDepth, Value isInside, Value value, int64_t fill) {
      if (fill == 0)
        return value;
      Value padding = b.op<arith::ConstantIntOp>(value.getType(), fill);
      return b.select(isInside, value,
                      b.select(isInDepth, padding, b.zero(value.getType())));
    };
    if (hasRuns) {
      Value isInside = isWanted;
      Int offset = locate(isInside, pixel, k * step);
      return pad(isWanted, isInside, b.loadWord(isInside, memory, offset),
                 int32_t(uint8_t(op.getFill()) * 0x01010101U));
    }
    Values bytes;
    for (int64_t i = 0; i < step; ++i) {
      Value isInDepth = b.both(k * step + i < terms, isWanted),
            isInside = isInDepth;
      Int offset = locate(isInside, pixel, k * step + i);
      bytes.push_back(pad(isInDepth, isInside,
                          b.loadIf(isInside, memory, offset), op.getFill()));
    }
    return b.pack(bytes);
  }

  Values loadInputs(Value isInside, Int pixel, Int k, int64_t count) override {
    if (hasWords)
      return {loadInputWord(isInside, pixel, k)};
    Int offset = locate(isInside, pixel, k);
    Values run = b.loadRun(isInside, b.getMemory(op.getInput()), offset, count);
    for (Value &value : run)
      value = widenInput(b, op, isInside, value);
    return run;
  }

  Values loadWeights(Value isInside, Int k, Int channel,
                     int64_t count) override {
    Value memory = b.getMemory(op.getWeights());
    Int panel =
        (place[0] * groups + place[1]) * packed[2] + channel / kPanelWidth;
    Int origin =
        panel * packed.dropFront(3).product() + channel % kPanelWidth * step;
    if (hasWords)
      return {b.loadWord(isInside, memory, origin + k * (kPanelWidth * step))};
    Values run =
        b.loadRun(isInside, memory,
                  origin + k / step * (kPanelWidth * step) + k % step, count);
    for (Value &weight : run) {
      weight = b.widen(weight, element);
      if (op.getWeightOffset())
        weight = b.select(
            isInside, (Int{&b, weight} + op.getWeightOffset()).value, weight);
    }
    return run;
  }

  void finish(Int pixel, Int own, Value sum) override {
    Int channel = place[1] * channels + own;
    if (op.getBias())
      sum = b.add(b.load(b.getMemory(op.getBias()), channel), sum);
    b.finish((place[0] * pixels + pixel) * dimsOf(op).back() + channel, sum);
  }

  kernel::ConvOp op;
  Dims packed;
  Sliding rows, columns;
  Dim groups;
  int64_t step;
  Dim inputChannels, groupChannels, tapDepth, terms;
  /// Whether each four terms lie together in the input.
  bool hasRuns;
};
} // namespace

Dim nn::emitGpuConv(GpuKernel &b, kernel::ConvOp op) {
  return Convolution(b, op).emit();
}

// A thread computes neighbouring pixels of one channel. They share its weights,
// and the inputs where their windows overlap.
Dim nn::emitGpuDepthwise(GpuKernel &b, kernel::DepthwiseOp op) {
  using Values = GpuKernel::Values;
  constexpr int64_t mostUnrolled = 7;
  Sliding rows(op, 0), columns(op, 1);
  Type element = elementTypeOf(op);
  Dim channels = dimsOf(op.getWeights())[3], width = columns.getOutputSize();
  int64_t unrolled = columns.taps <= mostUnrolled ? columns.taps : 1;
  int64_t pixels = unrolled > 1 && !isAlwaysAtMost(width, 3) ? 4 : 1;
  Dims shape{dimsOf(op.getInput())[0], rows.getOutputSize(),
             ceilDiv(width, pixels), channels};
  return b.forEachItem(shape.product(), [&](Int item) {
    GpuKernel::Position at = b.split(item, shape);
    Int first = at[2] * pixels;
    auto addTaps = [&](Int row, Int column, Values sums) {
      Int y = rows.getOrigin(at[1]) + row * rows.dilation;
      std::map<int64_t, Value> loaded;
      auto load = [&](int64_t distance) {
        Value &value = loaded[distance];
        if (value)
          return value;
        Int x = columns.getOrigin(first) + column * columns.dilation + distance;
        Value isInside = b.both(y < rows.inputSize, x < columns.inputSize);
        Int offset =
            ((at[0] * rows.inputSize + y) * columns.inputSize + x) * channels +
            at[3];
        return value = widenInput(
                   b, op, isInside,
                   b.loadIf(isInside, b.getMemory(op.getInput()), offset));
      };
      for (int64_t tap = 0; tap < unrolled; ++tap) {
        Value weight = b.widen(
            b.load(b.getMemory(op.getWeights()),
                   (row * columns.taps + column + tap) * channels + at[3]),
            element);
        for (auto [pixel, sum] : llvm::enumerate(sums))
          sum = b.multiplyAdd(
              load(pixel * columns.stride + tap * columns.dilation), weight,
              sum);
      }
      return sums;
    };
    Values sums(pixels, op.getBias() ? b.load(b.getMemory(op.getBias()), at[3])
                                     : b.zero(element));
    sums = b.loop(rows.taps, sums, [&](Int row, const Values &outer) {
      return b.loop(columns.taps / unrolled, outer,
                    [&](Int column, Values inner) {
                      return addTaps(row, column, std::move(inner));
                    });
    });
    b.repeat(pixels, [&](Int pixel) {
      b.when(first + pixel < width, [&] {
        b.finish(((at[0] * shape[1] + at[1]) * width + first + pixel) *
                         channels +
                     at[3],
                 b.pick(sums, pixel));
      });
    });
  });
}
