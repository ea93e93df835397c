// A convolution is a matrix product whose left side, pixels by taps and
// channels, is gathered from the image on its way into shared memory.
//
// A group computes one tile of pixels by output channels, and a thread keeps a
// square of four by four sums in registers. With few pixels, large tiles would
// leave most of the GPU idle. A smaller tile has several slices of threads,
// which share out the depth and add up their sums at the end.

#include "GpuKernel.h"

#include "CodeGen/Kernel/Window.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using kernel::kPanelWidth;
using llvm::divideCeil;

constexpr int64_t kSquare = 4;

/// In the type of the sums.
template <typename Op>
static Value loadInput(GpuKernel &b, Op op, Value isInside, Int offset) {
  Type sum = elementTypeOf(op);
  Value value = b.loadIf(isInside, b.getMemory(op.getInput()), offset);
  value = op.getIsUnsigned() ? b.op<arith::ExtUIOp>(sum, value)
                             : b.widen(value, sum);
  return op.getFill() == 0 ? value
                           : b.op<arith::SelectOp>(
                                 isInside, value, b.number(op.getFill()).value);
}

namespace {
struct TileShape {
  int64_t pixels, channels;

  int64_t getSliceThreads() const {
    return pixels * channels / (kSquare * kSquare);
  }
  int64_t getSlices() const { return kGpuThreads / getSliceThreads(); }
  /// How much of the depth is in shared memory at once.
  int64_t getDepth() const {
    return getSlices() == 1 ? 16 : getSlices() <= 4 ? 32 : 64;
  }
};

/// What a convolution's taps read, along one axis.
struct Sliding {
  template <typename Op>
  Sliding(Op op, int axis)
      : window(kernel::WindowAxis::of(op, axis)),
        inputs(window.inputSize.getStatic()),
        outputs(window.getOutputSize().getStatic()) {}

  Int getOrigin(Int output) const {
    return output * window.stride + -window.padBefore;
  }
  Value narrow(GpuKernel &b, Value isInside, Int place) const {
    return window.isPadded() ? b.both(place < inputs, isInside) : isInside;
  }

  kernel::WindowAxis window;
  int64_t inputs, outputs;
};

class TiledProduct {
public:
  using Values = GpuKernel::Values;

  TiledProduct(GpuKernel &b, kernel::ConvOp op)
      : b(b), op(op), packed(shapeOf(op.getWeights())), rows(op, 0),
        columns(op, 1), element(elementTypeOf(op)),
        square(VectorType::get(kSquare, element)), groups(packed[1]),
        step(packed[7]), inputChannels(shapeOf(op.getInput())[3]),
        channels(shapeOf(op).back() / groups),
        tapDepth(op.getWindow() ? inputChannels / groups : packed[5] * step),
        depth(countElements(op.getTaps()) * tapDepth),
        pixels(countElements(shapeOf(op).drop_back()) / packed[0]) {}

  int64_t emit(int64_t units) {
    tile = chooseTile(units);
    Shape grid = getGrid(tile);
    GpuKernel::Position place = b.split(b.group, grid);
    image = place[0];
    group = place[1];
    firstChannel = place[2] * tile.channels;
    firstPixel = place[3] * tile.pixels;
    // Its rows are longer, so that writing down a column meets several banks.
    left = b.share(element, tile.getDepth() * (tile.pixels + kSquare));
    right = b.share(element, tile.getDepth() * tile.channels);

    // The next operands are on their way while these are multiplied.
    Values initial(kSquare, b.zero(square));
    initial.append(fetch(b.number(0)));
    int64_t passes = divideCeil(depth, tile.getDepth());
    Values last = b.loop(passes, initial, [&](Int pass, Values state) {
      publish(ValueRange(state).drop_front(kSquare));
      b.barrier();
      Values next = passes > 1 ? fetch((pass + 1) * tile.getDepth()) : Values();
      state = multiply(ValueRange(state).take_front(kSquare));
      b.barrier();
      state.append(next);
      return state;
    });
    finish(ValueRange(last).take_front(kSquare));
    return countElements(grid);
  }

private:
  Shape getGrid(TileShape shape) const {
    return {packed[0], groups, llvm::divideCeilSigned(channels, shape.channels),
            llvm::divideCeilSigned(pixels, shape.pixels)};
  }

  // In cycles of a unit with 128 lanes. A pass cannot be quicker than a load.
  TileShape chooseTile(int64_t units) const {
    auto estimate = [&](TileShape shape) {
      constexpr double loadCycles = 450, cyclesToFetch = 0.15;
      double waves = divideCeil(countElements(getGrid(shape)), units);
      double pass =
          shape.getDepth() * (shape.pixels * shape.channels / 100.0 +
                              (shape.pixels + shape.channels) * cyclesToFetch);
      return (divideCeil(depth, shape.getDepth()) + 1) *
             std::max(waves * pass, loadCycles);
    };
    TileShape best{64, 64};
    for (int64_t tilePixels : {64, 32, 16})
      for (int64_t tileChannels : {64, 32, 16})
        if (estimate({tilePixels, tileChannels}) < estimate(best))
          best = {tilePixels, tileChannels};
    return best;
  }

  // A thread's share of each operand. Neighbours read neighbouring addresses.
  int64_t countLeft() const {
    return tile.pixels * tile.getDepth() / kGpuThreads;
  }
  Int getLeftPixel(int64_t i) {
    return b.thread / tile.getDepth() + i * kGpuThreads / tile.getDepth();
  }

  Values fetch(Int firstDepth) {
    Values values;
    Int k = firstDepth + b.thread % tile.getDepth();
    GpuKernel::Position tap =
        b.split(k, {rows.window.taps, columns.window.taps, tapDepth});
    Value isInDepth = b.both(k < depth, tap[2] < inputChannels / groups);
    for (int64_t i = 0; i < countLeft(); ++i) {
      Int pixel = firstPixel + getLeftPixel(i);
      GpuKernel::Position at =
          b.split(image * pixels + pixel,
                  {shapeOf(op.getInput())[0], rows.outputs, columns.outputs});
      Int y = rows.getOrigin(at[1]), x = columns.getOrigin(at[2]);
      Int down = tap[0] * rows.window.dilation,
          across = tap[1] * columns.window.dilation;
      Value isInside = b.both(pixel < pixels, isInDepth);
      isInside =
          columns.narrow(b, rows.narrow(b, isInside, y + down), x + across);
      // The first part is the same in every pass, and the second for each
      // pixel.
      Int origin =
          ((at[0] * rows.inputs + y) * columns.inputs + x) * inputChannels +
          group * (inputChannels / groups);
      Int reach = (down * columns.inputs + across) * inputChannels + tap[2];
      values.push_back(loadInput(b, op, isInside, origin + reach));
    }

    Int channel = firstChannel + b.thread % tile.channels;
    Int panel = (image * groups + group) * packed[2] + channel / kPanelWidth;
    Int origin = panel * countElements(packed.drop_front(3)) +
                 channel % kPanelWidth * step;
    for (int64_t i = 0; i < tile.getDepth(); i += kGpuThreads / tile.channels) {
      k = firstDepth + b.thread / tile.channels + i;
      // Past the depth it is zero, since the input there may not be.
      Value isInside = b.both(channel < channels, k < depth);
      Value weight =
          b.widen(b.loadIf(isInside, b.getMemory(op.getWeights()),
                           origin + k / step * (kPanelWidth * step) + k % step),
                  element);
      if (op.getWeightOffset())
        weight = b.op<arith::SelectOp>(
            isInside, (b.number(op.getWeightOffset()) + Int{&b, weight}).value,
            weight);
      values.push_back(weight);
    }
    return values;
  }

  void publish(ValueRange fetched) {
    for (auto [i, value] : llvm::enumerate(fetched.take_front(countLeft())))
      b.store(value, left,
              b.thread % tile.getDepth() * (tile.pixels + kSquare) +
                  getLeftPixel(i));
    for (auto [i, value] : llvm::enumerate(fetched.drop_front(countLeft())))
      b.store(value, right, b.thread + i * kGpuThreads);
  }

  /// The thread's slice, and its square's first pixel and channel in the tile.
  std::array<Int, 3> locateSquare() {
    GpuKernel::Position place =
        b.split(b.thread, {tile.getSlices(), tile.pixels / kSquare,
                           tile.channels / kSquare});
    return {place[0], place[1] * kSquare, place[2] * kSquare};
  }

  Value loadSide(Value memory, Int offset) {
    auto side = vector::LoadOp::create(b, square, memory, b.toIndex(offset));
    side.setAlignment(kSquare * getElementBytes(element));
    return side;
  }

  Values multiply(ValueRange initial) {
    auto [slice, pixel, channel] = locateSquare();
    int64_t slices = tile.getSlices();
    return b.loop(tile.getDepth() / slices, initial, [&](Int i, Values sums) {
      Int k = i * slices + slice;
      Value x = loadSide(left, k * (tile.pixels + kSquare) + pixel);
      Value weights = loadSide(right, k * tile.channels + channel);
      for (int64_t row = 0; row < kSquare; ++row)
        sums[row] = b.multiplyAdd(
            b.op<vector::BroadcastOp>(square, b.op<vector::ExtractOp>(x, row)),
            weights, sums[row]);
      return sums;
    });
  }

  // Sums go through shared memory, which joins the slices and lets neighbouring
  // threads write neighbouring channels, with one copy of the epilogue.
  void finish(ValueRange sums) {
    int64_t area = tile.pixels * tile.channels;
    Value parts = b.share(element, tile.getSlices() * area);
    auto [slice, row, column] = locateSquare();
    for (auto [i, sum] : llvm::enumerate(sums))
      vector::StoreOp::create(
          b, sum, parts,
          b.toIndex(slice * area + (row + i) * tile.channels + column))
          .setAlignment(kSquare * getElementBytes(element));
    b.barrier();
    b.loop(area / kGpuThreads, {}, [&](Int i, const Values &) {
      Int place = i * kGpuThreads + b.thread;
      Int pixel = firstPixel + place / tile.channels,
          own = firstChannel + place % tile.channels;
      b.when(b.both(pixel < pixels, own < channels), [&] {
        Int channel = group * channels + own;
        Value sum = op.getBias() ? b.load(b.getMemory(op.getBias()), channel)
                                 : b.zero(element);
        for (int64_t part = 0; part < tile.getSlices(); ++part) {
          Value term = b.load(parts, place + part * area);
          sum = element.isFloat() ? b.op<arith::AddFOp>(sum, term)
                                  : b.op<arith::AddIOp>(sum, term);
        }
        b.finish((image * pixels + pixel) * (groups * channels) + channel, sum);
      });
      return Values();
    });
  }

  GpuKernel &b;
  kernel::ConvOp op;
  ArrayRef<int64_t> packed;
  Sliding rows, columns;
  Type element;
  VectorType square;
  int64_t groups, step, inputChannels;
  /// Of one group's product. `pixels` are those that share their weights.
  int64_t channels, tapDepth, depth, pixels;
  TileShape tile{};
  /// Where the group's tile lies. `image` is 0 unless images have own weights.
  Int image{}, group{}, firstChannel{}, firstPixel{};
  Value left, right;
};
} // namespace

int64_t nn::emitGpuConv(GpuKernel &b, kernel::ConvOp op, int64_t units) {
  return TiledProduct(b, op).emit(units);
}

// Each input is read by only a window's worth of threads, so the caches serve
// as well as shared memory would.
int64_t nn::emitGpuDepthwise(GpuKernel &b, kernel::DepthwiseOp op) {
  ArrayRef<int64_t> filter = shapeOf(op.getWeights());
  Sliding rows(op, 0), columns(op, 1);
  Type element = elementTypeOf(op);
  int64_t channels = filter[3];
  Shape shape{shapeOf(op.getInput())[0], rows.outputs, columns.outputs,
              channels};
  return b.forEachItem(countElements(shape), [&](Int item) {
    GpuKernel::Position at = b.split(item, shape);
    Value bias = op.getBias() ? b.load(b.getMemory(op.getBias()), at[3])
                              : b.zero(element);
    auto addTap = [&](Int row, Int column, GpuKernel::Values sum) {
      Int y = rows.getOrigin(at[1]) + row * rows.window.dilation;
      Int x = columns.getOrigin(at[2]) + column * columns.window.dilation;
      Value value = loadInput(
          b, op, b.both(y < rows.inputs, x < columns.inputs),
          ((at[0] * rows.inputs + y) * columns.inputs + x) * channels + at[3]);
      Value weight = b.load(b.getMemory(op.getWeights()),
                            (row * filter[2] + column) * channels + at[3]);
      sum[0] = b.multiplyAdd(value, b.widen(weight, element), sum[0]);
      return sum;
    };
    b.finish(
        item,
        b.loop(filter[1], bias, [&](Int row, const GpuKernel::Values &outer) {
           return b.loop(filter[2], outer,
                         [&](Int column, GpuKernel::Values sum) {
                           return addTap(row, column, std::move(sum));
                         });
         }).front());
  });
}
