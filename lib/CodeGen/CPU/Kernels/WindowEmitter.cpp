#include "WindowEmitter.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

std::pair<Index, Index> WindowEmitter::getTapsInside(const WindowAxis &axis,
                                                     const Index &output) {
  if (!axis.isPadded())
    return {0, axis.taps};
  auto tapsBefore = [&](Dim input) {
    Index distance = Index(input + axis.padBefore) - output * axis.stride;
    return b.divide(b.clamp(distance, 0, axis.getExtent()) +
                        (axis.dilation - 1),
                    axis.dilation);
  };
  return {tapsBefore(0), tapsBefore(axis.inputSize)};
}

Index WindowEmitter::getInputOffset(const Tile &tile, const Index &tapRow,
                                    const Index &tapColumn) {
  return linearize(
      {tile.image,
       tile.row * rows.stride + tapRow * rows.dilation - rows.padBefore,
       tile.column * columns.stride + tapColumn * columns.dilation -
           columns.padBefore,
       0},
      {images, rows.inputSize, columns.inputSize, inputChannels});
}

Value WindowEmitter::loadChannels(Type type, Value base, const Index &offset,
                                  int64_t count) {
  count = std::min(count, lanes);
  return b.resize(b.load(VectorType::get(count, type), base, offset), lanes);
}

Sums WindowEmitter::startSums(const Tile &tile) {
  Sums sums;
  for (int64_t first = 0; first < tile.channels; first += lanes)
    sums.append(tile.pixels,
                bias ? loadChannels(element, bias, tile.channel + first,
                                    tile.channels - first)
                     : b.zero(VectorType::get(lanes, element)));
  return sums;
}

Value WindowEmitter::add(Value sum, Value term) {
  return element.isFloat() ? b.op<arith::AddFOp>(sum, term)
                           : b.op<arith::AddIOp>(sum, term);
}

void WindowEmitter::finishPixel(const Tile &tile, const Index &pixel,
                                ArrayRef<Value> vectors) {
  Dims pixelShape{images, rows.getOutputSize(), columns.getOutputSize()};
  // Narrow results of several vectors are packed and stored together.
  int64_t most =
      getElementBytes(element) / getElementBytes(kernel.getResultElement());
  for (int64_t done = 0; done < tile.channels;) {
    int64_t count =
        std::max<int64_t>(llvm::bit_floor<uint64_t>(
                              std::min(most, (tile.channels - done) / lanes)),
                          1);
    kernel.finishPixel({tile.image, tile.row, tile.column + pixel}, pixelShape,
                       tile.channel + done,
                       std::min(count * lanes, tile.channels - done),
                       b.join(vectors.slice(done / lanes, count)));
    done += count * lanes;
  }
}

void WindowEmitter::finish(const Tile &tile, const Sums &sums) {
  auto finishOne = [&](int64_t pixel) {
    Emitter::Values own;
    for (size_t i = pixel; i < sums.size(); i += tile.pixels)
      own.push_back(sums[i]);
    finishPixel(tile, pixel, own);
  };
  for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
    if (tile.present && pixel > 0)
      b.when(b.isLess(pixel, *tile.present), [&] { finishOne(pixel); });
    else
      finishOne(pixel);
  }
}

Value WindowEmitter::guardColumn(const Index &column, Value address,
                                 int64_t count) {
  Value padding = b.getData(std::string(count * getElementBytes(inputElement),
                                        static_cast<char>(fill)));
  return b.op<arith::SelectOp>(b.isLess(column, columns.inputSize), address,
                               padding);
}

void WindowEmitter::forEachDynamicTile(Tile tile, const Index &end,
                                       int64_t maxPixels, TileBody body) {
  // A signal may be only a few pixels, so its short tiles come in more sizes.
  bool isSignal = !isPointwise() && rows.getOutputSize() == 1;
  int64_t unit = llvm::divideCeil(maxPixels, isSignal ? 3 : 2);
  Index origin = tile.column, length = end - origin;
  b.loop(0, b.divide(length + (maxPixels - 1), maxPixels), [&](const Index &i) {
    tile.column = origin + i * maxPixels;
    Index left = end - tile.column;
    auto emit = [&](int64_t pixels, std::optional<Index> present) {
      tile.pixels = pixels;
      tile.present = std::move(present);
      body(tile, TapGroup{0, columns.taps, 0, pixels});
    };
    std::function<void(int64_t)> emitAtLeast = [&](int64_t pixels) {
      if (pixels >= maxPixels)
        return emit(maxPixels, left);
      b.when(
          b.isLess(pixels, left),
          [&] { emitAtLeast(llvm::alignTo(pixels + 1, unit)); },
          [&] { emit(pixels, left); });
    };
    Index first = tile.column * columns.stride - columns.padBefore;
    Index last =
        first + (maxPixels - 1) * columns.stride + columns.getExtent() - 1;
    Value startsInside = b.isLess(first, columns.inputSize);
    Value isInside =
        b.op<arith::AndIOp>(startsInside, b.isLess(last, columns.inputSize));
    // The pixels past a piece's end are another item's.
    if (rowPixels % maxPixels != 0)
      isInside = b.op<arith::AndIOp>(isInside, b.isLess(maxPixels - 1, left));
    // A batch or a length is often 1.
    b.when(
        isInside, [&] { emit(maxPixels, std::nullopt); },
        [&] { emitAtLeast(1); });
  });
}

Index WindowEmitter::getRowEnd(const Tile &first) {
  return rowPixels ? b.min(first.column + rowPixels, columns.getOutputSize())
                   : columns.getOutputSize();
}

void WindowEmitter::forEachTile(Tile tile, int64_t maxPixels, TileBody body,
                                int64_t unit) {
  if (!columns.inputSize.isStatic() || (rowPixels && !isPointwise()))
    return forEachDynamicTile(tile, getRowEnd(tile), maxPixels, body);
  Index origin = tile.column;
  for (const TileRun &run : planRow(columns, maxPixels, unit)) {
    b.loop(0, run.tiles, [&](const Index &i) {
      tile.column = origin + run.start + i * run.pixels;
      tile.pixels = run.pixels;
      body(tile, run.taps);
    });
  }
}

void WindowEmitter::forEachSlidingTile(Tile tile, int64_t maxPixels,
                                       TileBody body) {
  constexpr int64_t maxGuardedColumns = 4;
  if (!columns.inputSize.isStatic() ||
      columns.padBefore + columns.padAfter > maxGuardedColumns ||
      planRow(columns, maxPixels).size() == 1)
    return forEachTile(tile, maxPixels, body);
  int64_t width = columns.getOutputSize().getStatic(),
          tiles = llvm::divideCeil(width, maxPixels);
  tile.pixels = llvm::divideCeil(width, tiles);
  tile.slides = true;
  b.loop(0, tiles, [&](const Index &i) {
    tile.column = b.min(i * tile.pixels, width - tile.pixels);
    body(tile, TapGroup{0, columns.taps, 0, tile.pixels});
  });
}

Value WindowEmitter::guardIfNeeded(const Tile &tile, const Index &column,
                                   Value address) {
  Index start = column - columns.padBefore;
  bool isInside = !tile.present && !tile.slides;
  if (tile.slides && start.isConstant())
    isInside = start.constant.getStatic() >= 0 &&
               isAlwaysAtMost((columns.getOutputSize() - tile.pixels) *
                                      columns.stride +
                                  start.constant + 1,
                              columns.inputSize);
  return isInside ? address
                  : guardColumn(tile.column * columns.stride + start, address,
                                lanes);
}

std::string WindowEmitter::describe(StringRef kind) {
  return llvm::formatv(
      "{0} {1}x{2}{3}", kind, rows.taps, columns.taps,
      columns.stride == 1 ? "" : "/" + std::to_string(columns.stride));
}

double WindowEmitter::estimateCycles(Dim productsPerResult) {
  return 0.5 * estimateSize(productsPerResult) *
             estimateSize(resultShape.product()) / lanes +
         kernel.estimateEpilogueCycles();
}
