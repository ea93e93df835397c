// A group computes one tile of pixels by channels, whose factors pass through
// shared memory. A thread keeps the sums of four channels in registers, for
// four pixels, or for eight in the largest tiles.
//
// With few pixels, large tiles would leave most of the GPU idle. A smaller tile
// has several slices of threads, which share out the depth and add up their
// sums at the end.

#include "TiledProduct.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nn/Dialect/Shape/Estimate.h"

using namespace mlir;
using namespace nn;
using llvm::divideCeil;

constexpr int64_t kSquare = kGpuVector * kGpuVector;

TiledProduct::Tile TiledProduct::makeTile(int64_t tilePixels,
                                          int64_t tileChannels) const {
  int64_t squares = tilePixels * tileChannels / kSquare;
  int64_t slices = std::max<int64_t>(b.target.threads / squares, 1);
  return {tilePixels, tileChannels,
          kGpuVector * squares * slices / b.target.threads, slices,
          slices == 1   ? 16
          : slices <= 4 ? 32
                        : 64};
}

Dims TiledProduct::getGrid(const Tile &shape) const {
  return batch.join(
      {ceilDiv(channels, shape.channels), ceilDiv(pixels, shape.pixels)});
}

// In cycles of a unit with 128 lanes. A pass cannot be quicker than a load.
TiledProduct::Tile TiledProduct::chooseTile() const {
  auto estimate = [&](const Tile &shape) {
    constexpr double loadCycles = 450, cyclesToFetch = 0.15;
    double waves = divideCeil(estimateSize(getGrid(shape).product()),
                              b.target.computeUnits);
    double pass =
        shape.depth * (shape.pixels * shape.channels / 100.0 +
                       (shape.pixels + shape.channels) * cyclesToFetch);
    return (divideCeil(estimateSize(depth), shape.depth) + 1) *
           std::max(waves * pass, loadCycles);
  };
  int64_t most = std::min(b.target.tileArea, 2 * kSquare * b.target.threads);
  std::optional<Tile> best;
  for (int64_t tilePixels : {128, 64, 32, 16})
    for (int64_t tileChannels : {64, 32, 16})
      if (Tile next = makeTile(tilePixels, tileChannels);
          tilePixels * tileChannels <= most && tilePixels <= 4 * tileChannels &&
          (!best || estimate(next) < estimate(*best)))
        best = next;
  return best.value_or(Tile());
}

// Its rows are longer, so that writing down a column meets several banks.
int64_t TiledProduct::getInputStride() const {
  return tile.pixels + kGpuVector;
}

// Neighbouring threads read neighbouring addresses.
TiledProduct::Share TiledProduct::shareOut(int64_t rows, int64_t columns,
                                           int64_t run) {
  if (rows * columns < run * b.target.threads)
    run = 1;
  int64_t across = columns / run, step = b.target.threads / across;
  return {b.thread / across, b.thread % across * run, run, rows / step, step};
}

Dim TiledProduct::emit() {
  tile = chooseTile();
  Dims grid = getGrid(tile);
  place = b.split(b.group, grid);
  firstPixel = place.pop_back_val() * tile.pixels;
  firstChannel = place.pop_back_val() * tile.channels;
  if (mayRound && b.target.hasMatrices)
    emitInMatrices({16, 8});
  else
    emitInRegisters();
  return grid.product();
}

void TiledProduct::emitInRegisters() {
  GpuKernel::Position own =
      b.split(b.thread, {tile.slices, tile.pixels / tile.height,
                         tile.channels / kGpuVector});
  slice = own[0];
  ownPixel = own[1] * tile.height;
  ownChannel = own[2] * kGpuVector;
  // It holds the factors, and in the end the sums.
  shared =
      b.share(element, std::max(getWeightsStart() + tile.depth * tile.channels,
                                b.target.threads * kSquare));

  finishTile(sumPasses(
      {shared, 1, getInputStride(), getWeightsStart(), tile.channels},
      Values(tile.height, b.zero(VectorType::get(kGpuVector, element))),
      [&](ValueRange sums) { return multiply(sums); }));
}

// The next factors are on their way while these are multiplied.
TiledProduct::Values
TiledProduct::sumPasses(const Layout &layout, Values sums,
                        function_ref<Values(ValueRange)> addPass) {
  inputs = shareOut(tile.pixels, tile.depth, inputRun);
  weights = shareOut(tile.depth, tile.channels, weightRun);
  auto fetchAsStored = [&](Int firstDepth) {
    Values values = fetch(firstDepth);
    if (getElementTypeOrSelf(layout.memory).isF16())
      for (Value &value : values)
        value = b.createOrFold<arith::TruncFOp>(b.getF16Type(), value);
    return values;
  };
  size_t count = sums.size();
  sums.append(fetchAsStored(b.number(0)));
  Dim passes = ceilDiv(depth, tile.depth);
  sums = b.loop(passes, sums, [&](Int pass, Values state) {
    publish(ValueRange(state).drop_front(count), layout);
    b.barrier();
    Values next =
        passes != 1 ? fetchAsStored((pass + 1) * tile.depth) : Values();
    state = addPass(ValueRange(state).take_front(count));
    b.barrier();
    state.append(next);
    return state;
  });
  sums.truncate(count);
  return sums;
}

TiledProduct::Values TiledProduct::fetch(Int firstDepth) {
  Values values;
  for (int64_t i = 0; i < inputs.count; ++i) {
    Int pixel = firstPixel + inputs.row + i * inputs.step,
        k = firstDepth + inputs.column;
    values.append(
        loadInputs(b.both(pixel < pixels, k < depth), pixel, k, inputs.run));
  }
  for (int64_t i = 0; i < weights.count; ++i) {
    Int k = firstDepth + weights.row + i * weights.step,
        channel = firstChannel + weights.column;
    values.append(loadWeights(b.both(channel < channels, k < depth), k, channel,
                              weights.run));
  }
  return values;
}

void TiledProduct::publish(ValueRange fetched, const Layout &layout) {
  auto next = fetched.begin();
  auto put = [&](const Share &share, int64_t start, int64_t down,
                 int64_t across) {
    Int first = share.row * down + share.column * across;
    for (int64_t i = 0; i < share.count; ++i)
      for (int64_t k = 0; k < share.run; ++k)
        b.store(*next++, layout.memory,
                first + (start + i * share.step * down + k * across));
  };
  put(inputs, 0, layout.inputPixel, layout.inputDepth);
  put(weights, layout.weightsStart, layout.weightDepth, 1);
}

TiledProduct::Values TiledProduct::multiply(ValueRange initial) {
  return b.loop(tile.depth / tile.slices, initial, [&](Int i, Values sums) {
    Int k = i * tile.slices + slice;
    Value right = b.loadVector(shared, k * tile.channels + ownChannel +
                                           getWeightsStart());
    auto spread = [&](Value scalar) {
      return b.op<vector::BroadcastOp>(right.getType(), scalar);
    };
    Value left;
    for (auto [row, sum] : llvm::enumerate(sums)) {
      if (row % kGpuVector == 0)
        left = b.loadVector(shared, k * getInputStride() + ownPixel + row);
      Value x = b.op<vector::ExtractOp>(left, row % kGpuVector);
      sum = hasWords ? b.add(b.dot(spread(x), right), sum)
                     : b.multiplyAdd(spread(x), right, sum);
      if (weightOffset != 0) {
        Int total{&b, b.dot(x, b.number(0x01010101).value)};
        sum = b.add(sum, spread((total * weightOffset).value));
      }
    }
    return sums;
  });
}

// Sums go through shared memory, a square of each thread at a time. That joins
// the slices, and lets neighbouring threads write neighbouring channels, with
// one copy of the epilogue.
void TiledProduct::finishTile(ValueRange sums) {
  int64_t rounds = tile.height / kGpuVector,
          area = tile.pixels * tile.channels / rounds;
  b.repeat(rounds, [&](Int round) {
    for (int64_t row = 0; row < kGpuVector; ++row) {
      Values choices;
      for (int64_t i = row; i < tile.height; i += kGpuVector)
        choices.push_back(sums[i]);
      Int offset =
          slice * area + (ownPixel / rounds + row) * tile.channels + ownChannel;
      vector::StoreOp::create(b, b.pick(choices, round), shared,
                              b.toIndex(offset))
          .setAlignment(kGpuVector * getElementBytes(element));
    }
    b.barrier();
    b.repeat(area / b.target.threads, [&](Int i) {
      Int offset = i * b.target.threads + b.thread;
      Int row = offset / tile.channels;
      if (rounds > 1)
        row = row + (row / kGpuVector * (rounds - 1) + round) * kGpuVector;
      finishSlices(row, offset % tile.channels, shared, offset, tile.slices,
                   area);
    });
    if (rounds > 1)
      b.barrier();
  });
}

void TiledProduct::finishSlices(Int row, Int column, Value memory, Int offset,
                                int64_t slices, int64_t distance) {
  Int pixel = firstPixel + row, channel = firstChannel + column;
  b.when(b.both(pixel < pixels, channel < channels), [&] {
    Value sum = b.load(memory, offset);
    for (int64_t part = 1; part < slices; ++part)
      sum = b.add(sum, b.load(memory, offset + part * distance));
    finish(pixel, channel, sum);
  });
}
