// Register tiles for convolutions, read straight from the NHWC input.
//
// A tile is some neighbouring pixels of one output row by some output channels.
// Its sums start as the bias, stay in registers over the whole window, and go
// through the epilogue on their way to memory. Filter rows that lie in the
// padding are left out by the loop's bounds, and filter columns by `planRow`.
// In a row of dynamic width, tiles that may pass an edge are guarded instead.

#include "Kernel.h"
#include "Tiling.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;
using Sums = Emitter::Values;

/// A pointwise convolution has no rows of its own. These pixels stand for one:
/// a multiple of every tile's size, and few enough to stay in the first cache.
constexpr int64_t kPointwiseRowPixels = 48;
/// Weights of up to this size stay in the second cache while the rows go by.
constexpr int64_t kCachedWeightBytes = 192 * 1024;

namespace {
/// Where a tile lies in the output.
struct Tile {
  Index image, row, column, channel;
  int64_t pixels, channels;
  /// Of a guarded tile: how many of its pixels lie in the row.
  std::optional<Index> present = std::nullopt;
};

/// What convolutions and depthwise convolutions share.
class WindowEmitter {
protected:
  template <typename Op>
  WindowEmitter(Kernel &kernel, Op op, int64_t tapRows, int64_t tapColumns)
      : kernel(kernel), b(kernel.b), lanes(b.isa.lanes),
        input(kernel.pointers.at(op.getInput())),
        weights(kernel.pointers.at(op.getWeights())),
        bias(kernel.pointers.lookup(op.getBias())), element(elementTypeOf(op)),
        inputElement(elementTypeOf(op.getInput())),
        weightElement(elementTypeOf(op.getWeights())), resultShape(dimsOf(op)),
        images(dimsOf(op.getInput())[0]),
        inputChannels(dimsOf(op.getInput())[3]),
        rows(WindowAxis::of(op, 0, tapRows)),
        columns(WindowAxis::of(op, 1, tapColumns)) {}

  /// The filter rows that lie inside the image, for an output row.
  std::pair<Index, Index> getTapRows(const Index &row) {
    if (!rows.isPadded())
      return {0, rows.taps};
    auto tapsBefore = [&](Dim inputRow) {
      Index distance = Index(inputRow + rows.padBefore) - row * rows.stride;
      return b.divide(b.clamp(distance, 0, rows.getExtent()) +
                          (rows.dilation - 1),
                      rows.dilation);
    };
    return {tapsBefore(0), tapsBefore(rows.inputSize)};
  }

  /// The offset of the first channel that a tap reads for the tile's first
  /// pixel.
  Index getInputOffset(const Tile &tile, const Index &tapRow,
                       const Index &tapColumn) {
    return linearize(
        {tile.image,
         tile.row * rows.stride + tapRow * rows.dilation - rows.padBefore,
         tile.column * columns.stride + tapColumn * columns.dilation -
             columns.padBefore,
         0},
        {images, rows.inputSize, columns.inputSize, inputChannels});
  }

  /// A whole vector, of which only `count` lanes are read.
  Value loadChannels(Type type, Value base, const Index &offset,
                     int64_t count) {
    count = std::min(count, lanes);
    return b.resize(b.load(VectorType::get(count, type), base, offset), lanes);
  }

  /// Signed integers, in lanes of `bits` bits. Floats stay as they are.
  Value widen(Value vector, unsigned bits) {
    auto type = cast<VectorType>(vector.getType());
    if (type.getElementTypeBitWidth() >= bits)
      return vector;
    return b.op<arith::ExtSIOp>(type.clone(b.getIntegerType(bits)), vector);
  }

  /// An i16 in each 32-bit lane, as a pair whose second is zero.
  Value pairWithZero(Value halves) {
    if (element.isFloat())
      return halves;
    return b.op<arith::ExtUIOp>(VectorType::get(lanes, element), halves);
  }

  /// For each vector of channels, for each pixel.
  Sums startSums(const Tile &tile) {
    Sums sums;
    for (int64_t first = 0; first < tile.channels; first += lanes)
      sums.append(tile.pixels,
                  bias ? loadChannels(element, bias, tile.channel + first,
                                      tile.channels - first)
                       : b.zero(VectorType::get(lanes, element)));
    return sums;
  }

  /// Integer factors are vectors of the usual size that hold pairs of i16.
  void multiplyAdd(Value &sum, Value x, Value weight) {
    if (element.isFloat())
      sum = b.op<vector::FMAOp>(x, weight, sum);
    else
      sum = b.op<arith::AddIOp>(sum, multiplyPairs(x, weight));
  }

  Value multiplyPairs(Value x, Value weight) {
    auto pairs = VectorType::get(2 * lanes, b.getI16Type());
    x = b.createOrFold<vector::BitCastOp>(pairs, x);
    weight = b.createOrFold<vector::BitCastOp>(pairs, weight);
    if (!b.isa.pairProduct.empty())
      return LLVM::CallIntrinsicOp::create(b, VectorType::get(lanes, element),
                                           b.getStringAttr(b.isa.pairProduct),
                                           ValueRange{x, weight})
          .getResult(0);
    x = widen(x, 32);
    Value products = b.op<arith::MulIOp>(x, widen(weight, 32));
    auto everyOther = [&](int64_t first) {
      auto picks = llvm::map_to_vector(
          llvm::seq(lanes), [&](int64_t lane) { return 2 * lane + first; });
      return b.op<vector::ShuffleOp>(products, products, picks);
    };
    Value even = everyOther(0);
    return b.op<arith::AddIOp>(even, everyOther(1));
  }

  void finish(const Tile &tile, const Sums &sums) {
    Dims pixelShape{images, rows.getOutputSize(), columns.getOutputSize()};
    auto finishPixel = [&](int64_t pixel) {
      Position position{tile.image, tile.row, tile.column + pixel};
      if (resultShape.dropBack() != pixelShape)
        position = b.delinearize(linearize(position, pixelShape),
                                 resultShape.dropBack());
      position.emplace_back();
      for (int64_t first = 0; first < tile.channels; first += lanes) {
        position.back() = tile.channel + first + Index::lane();
        kernel.finish(position, std::min(lanes, tile.channels - first),
                      sums[first / lanes * tile.pixels + pixel]);
      }
    };
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
      if (tile.present && pixel > 0)
        b.when(b.isLess(pixel, *tile.present), [&] { finishPixel(pixel); });
      else
        finishPixel(pixel);
    }
  }

  /// `address`, or that of `count` zeros if the input has no such column.
  Value guardColumn(const Index &column, Value address, int64_t count) {
    Value zeros =
        b.getData(std::string(count * getElementBytes(inputElement), 0));
    return b.op<arith::SelectOp>(b.isLess(column, columns.inputSize), address,
                                 zeros);
  }

  using TileBody = function_ref<void(const Tile &, ArrayRef<TapGroup>)>;

  /// Moves `tile` from where it is to `end`, in a row of dynamic width.
  void forEachDynamicTile(Tile tile, const Index &end, int64_t maxPixels,
                          TileBody body) {
    Index origin = tile.column;
    b.loop(0, b.divide(end - origin + (maxPixels - 1), maxPixels),
           [&](const Index &i) {
             tile.column = origin + i * maxPixels;
             Index left = end - tile.column;
             auto emit = [&](int64_t pixels, std::optional<Index> present) {
               tile.pixels = pixels;
               tile.present = std::move(present);
               body(tile, TapGroup{0, columns.taps, 0, pixels});
             };
             Index first = tile.column * columns.stride - columns.padBefore;
             Index last = first + (maxPixels - 1) * columns.stride +
                          columns.getExtent() - 1;
             Value startsInside = b.isLess(first, columns.inputSize);
             Value isInside = b.op<arith::AndIOp>(
                 startsInside, b.isLess(last, columns.inputSize));
             b.when(
                 isInside, [&] { emit(maxPixels, std::nullopt); },
                 [&] {
                   int64_t half = llvm::divideCeil(maxPixels, 2);
                   b.when(
                       b.isLess(half, left), [&] { emit(maxPixels, left); },
                       [&] { emit(half, left); });
                 });
           });
  }

  Index getRowEnd(const Tile &first) {
    return rowPixels ? b.min(first.column + rowPixels, columns.inputSize)
                     : columns.getOutputSize();
  }

  /// Moves `tile` along `span` from where it is, calling `body` at each place.
  void forEachTile(Tile tile, const WindowAxis &span, int64_t maxPixels,
                   TileBody body) {
    if (!span.inputSize.isStatic())
      return forEachDynamicTile(tile, getRowEnd(tile), maxPixels, body);
    Index origin = tile.column;
    for (const TileRun &run : planRow(span, maxPixels)) {
      b.loop(0, run.tiles, [&](const Index &i) {
        tile.column = origin + run.start + i * run.pixels;
        tile.pixels = run.pixels;
        body(tile, run.taps);
      });
    }
  }

  std::string describe(StringRef kind) {
    return llvm::formatv(
        "{0} {1}x{2}{3}", kind, rows.taps, columns.taps,
        columns.stride == 1 ? "" : "/" + std::to_string(columns.stride));
  }

  double estimateCycles(Dim productsPerResult) {
    return 0.5 * estimateSize(productsPerResult) *
               estimateSize(resultShape.product()) / lanes +
           kernel.estimateEpilogueCycles();
  }

  Kernel &kernel;
  Emitter &b;
  int64_t lanes;
  Value input, weights, bias;
  Type element, inputElement, weightElement;
  Dims resultShape;
  Dim images, inputChannels;
  WindowAxis rows, columns;
  /// Of a pointwise convolution: the pixels that stand for a row.
  int64_t rowPixels = 0;
};

class ConvEmitter : WindowEmitter {
public:
  ConvEmitter(Kernel &kernel, ConvOp op)
      : WindowEmitter(kernel, op, shapeOf(op.getWeights())[3],
                      shapeOf(op.getWeights())[4]),
        packed(dimsOf(op.getWeights())), groups(packed[1].getStatic()),
        panelWidth(packed[6].getStatic()), step(packed[7].getStatic()),
        weightBytes(estimateSize(packed.dropFront().product()) *
                    getElementBytes(weightElement)),
        panels(packed[2]), depth(floorDiv(inputChannels, groups)) {}

  Work emit() {
    Dim rowCount = rows.getOutputSize();
    if (isPointwise()) {
      columns.inputSize *= rows.inputSize * (packed[0] == 1 ? images : 1);
      images = packed[0];
      rows.inputSize = 1;
      rowPixels =
          columns.inputSize.isStatic() &&
                  columns.inputSize.getStatic() < 2 * kPointwiseRowPixels
              ? columns.inputSize.getStatic()
              : kPointwiseRowPixels;
      rowCount = ceilDiv(columns.inputSize, rowPixels);
    }
    // The inner one of rows and panels is read again and again.
    bool panelsAreInner = weightBytes <= kCachedWeightBytes;
    Dims items = panelsAreInner ? Dims{images, rowCount, groups, panels}
                                : Dims{groups, panels, images, rowCount};
    Dim count = kernel.forEachItem(items, [&](Position item) {
      if (!panelsAreInner)
        std::rotate(item.begin(), item.begin() + 2, item.end());
      emitItem(item[0], item[1], item[2], item[3]);
    });
    // With few pixels, the time goes into reading the weights.
    return {count,
            std::max(estimateCycles(rows.taps * columns.taps * depth),
                     weightBytes / 16.0),
            describe("conv") + " of " + formatList({depth}),
            2 * rows.taps * columns.taps * depth * resultShape.product()};
  }

private:
  /// For each pixel of a tile, the memory and the offset that a tap reads.
  using Sources = SmallVector<std::pair<Value, Index>>;

  bool isPointwise() { return rows.isPointwise() && columns.isPointwise(); }

  void emitItem(const Index &image, const Index &row, const Index &group,
                const Index &panel) {
    Dim groupChannels = floorDiv(resultShape.back(), groups);
    groupOffset = group * depth;
    panelOffset = linearize(
        {packed[0] == 1 ? Index() : image, group, panel, 0, 0, 0, 0, 0},
        packed);
    b.withPiece(panel, groupChannels, panelWidth,
                [&](const Index &first, int64_t channels) {
                  Tile tile{image, row,     0, group * groupChannels + first,
                            0,     channels};
                  if (!isPointwise())
                    return emitRow(tile, columns);
                  tile.row = 0;
                  if (!columns.inputSize.isStatic()) {
                    tile.column = row * rowPixels;
                    return emitRow(tile, columns);
                  }
                  b.withPiece(row, columns.inputSize, rowPixels,
                              [&](const Index &start, int64_t pixels) {
                                tile.column = start;
                                emitRow(tile, WindowAxis{pixels});
                              });
                });
  }

  void emitRow(const Tile &first, const WindowAxis &span) {
    auto [firstTapRow, endTapRow] = getTapRows(first.row);
    forEachTile(first, span, getMaxTilePixels(b.isa, element, first.channels),
                [&](const Tile &tile, ArrayRef<TapGroup> tapGroups) {
                  finish(tile, b.loop(firstTapRow, endTapRow, startSums(tile),
                                      [&](const Index &tapRow, Sums sums) {
                                        for (const TapGroup &taps : tapGroups)
                                          sums = accumulate(tile, tapRow, taps,
                                                            sums);
                                        return sums;
                                      }));
                });
  }

  Sums accumulate(const Tile &tile, const Index &tapRow, const TapGroup &taps,
                  const Sums &initial) {
    // Neighbouring taps are usually one run in memory, and so one loop.
    bool isOneRun = groups == 1 && columns.dilation == 1 &&
                    floorMod(depth, step) == 0 &&
                    !(tile.present && columns.isPadded());
    int64_t tapCount = taps.endTap - taps.firstTap;
    Dim steps = floorDiv(isOneRun ? tapCount * depth : depth, step);
    int64_t known = steps.getStatic();
    int64_t unrolled = known >= 0 && known % 3 == 0 && known < 24 ? 3 : 2;
    return b.loop(
        0, isOneRun ? 1 : tapCount, initial, [&](const Index &run, Sums sums) {
          Index tap = run + taps.firstTap;
          Sources sources = locatePixels(tile, tapRow, tap);
          Index w =
              panelOffset + linearize({0, 0, 0, tapRow, tap, 0, 0, 0}, packed);
          auto addStep = [&](const Index &k, int64_t channels, Sums sums) {
            addOuterProduct(tile, taps, sources, k * step, channels,
                            w + k * panelWidth * step, sums);
            return sums;
          };
          sums = b.unrolledLoop(steps, unrolled, std::move(sums),
                                [&](const Index &k, Sums sums) {
                                  return addStep(k, step, std::move(sums));
                                });
          return floorMod(depth, step) != 0 ? addStep(steps, 1, std::move(sums))
                                            : sums;
        });
  }

  Sources locatePixels(const Tile &tile, const Index &tapRow,
                       const Index &tap) {
    Index x = getInputOffset(tile, tapRow, tap) + groupOffset;
    Dim distance = columns.stride * inputChannels;
    Sources sources;
    for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
      if (!tile.present) {
        sources.emplace_back(input, x + distance * pixel);
      } else if (columns.isPadded()) {
        Index column = (tile.column + pixel) * columns.stride +
                       tap * columns.dilation - columns.padBefore;
        sources.emplace_back(
            guardColumn(column,
                        b.address(input, inputElement, x + distance * pixel),
                        depth.getStatic()),
            0);
      } else {
        sources.emplace_back(input,
                             x + b.min(pixel, *tile.present - 1) * distance);
      }
    }
    return sources;
  }

  /// One step's input channels, in every lane.
  Value loadStep(Value base, const Index &offset, int64_t channels) {
    Value value = b.load(VectorType::get(channels, inputElement), base, offset);
    value = b.createOrFold<vector::BitCastOp>(VectorType::get(1, element),
                                              b.resize(value, step));
    return b.splat(b.op<vector::ExtractOp>(value, 0), lanes);
  }

  /// Adds one step of each pixel, times its weights.
  void addOuterProduct(const Tile &tile, const TapGroup &taps,
                       const Sources &sources, const Index &x, int64_t channels,
                       const Index &w, Sums &sums) {
    int64_t vectors = llvm::divideCeil(tile.channels, lanes);
    auto weightType = VectorType::get(lanes * step, weightElement);
    Emitter::Values pixelValues(tile.pixels), weightValues(vectors);
    auto add = [&](int64_t pixel, int64_t vector) {
      if (!weightValues[vector])
        weightValues[vector] =
            widen(b.load(weightType, weights, w + vector * lanes * step), 16);
      if (!pixelValues[pixel])
        pixelValues[pixel] =
            loadStep(sources[pixel].first, sources[pixel].second + x, channels);
      multiplyAdd(sums[vector * tile.pixels + pixel], pixelValues[pixel],
                  weightValues[vector]);
    };
    // The shorter side is the inner loop, and so the one kept in registers.
    int64_t pixels = taps.endPixel - taps.firstPixel;
    for (int64_t i = 0; i < pixels * vectors; ++i) {
      if (vectors <= pixels)
        add(taps.firstPixel + i / vectors, i % vectors);
      else
        add(taps.firstPixel + i % pixels, i / pixels);
    }
  }

  Dims packed;
  int64_t groups, panelWidth, step, weightBytes;
  Dim panels, depth;
  Index groupOffset, panelOffset;
};

/// A tile is one vector of channels. Each input is loaded once for all the
/// tile's pixels that read it.
class DepthwiseEmitter : WindowEmitter {
public:
  DepthwiseEmitter(Kernel &kernel, DepthwiseOp op)
      : WindowEmitter(kernel, op, shapeOf(op.getWeights())[1],
                      shapeOf(op.getWeights())[2]) {}

  Work emit() {
    Dim items = kernel.forEachItem(
        {images, rows.getOutputSize()},
        [&](const Position &item) { emitRow(item[0], item[1]); });
    return {items, 2 * estimateCycles(rows.taps * columns.taps),
            describe("depthwise"),
            2 * rows.taps * columns.taps * resultShape.product()};
  }

private:
  /// Taps whose weights are in registers together.
  static constexpr int64_t kMaxTaps = 7;

  void emitRow(const Index &image, const Index &row) {
    auto [firstTapRow, endTapRow] = getTapRows(row);
    int64_t maxPixels = std::min<int64_t>(
        8, b.isa.registers - 3 - std::min(columns.taps, kMaxTaps));
    forEachTile(
        {image, row, 0, 0, 0, 0}, columns, maxPixels,
        [&](Tile tile, ArrayRef<TapGroup> tapGroups) {
          b.forEachPiece(
              inputChannels.getStatic(), lanes,
              [&](const Index &channel, int64_t channels) {
                tile.channel = channel;
                tile.channels = channels;
                finish(tile, b.loop(firstTapRow, endTapRow, startSums(tile),
                                    [&](const Index &tapRow, Sums sums) {
                                      return accumulate(tile, tapRow, tapGroups,
                                                        std::move(sums));
                                    }));
              });
        });
  }

  Sums accumulate(const Tile &tile, const Index &tapRow,
                  ArrayRef<TapGroup> tapGroups, Sums sums) {
    if (columns.taps <= kMaxTaps)
      return addTaps(tile, tapRow, 0, tapGroups, std::move(sums));
    for (const TapGroup &taps : tapGroups)
      sums = b.loop(
          taps.firstTap, taps.endTap, sums, [&](const Index &tap, Sums sums) {
            return addTaps(tile, tapRow, tap,
                           TapGroup{0, 1, taps.firstPixel, taps.endPixel},
                           std::move(sums));
          });
    return sums;
  }

  /// The groups' taps count from `firstTap`.
  Sums addTaps(const Tile &tile, const Index &tapRow, const Index &firstTap,
               ArrayRef<TapGroup> tapGroups, Sums sums) {
    Index x = getInputOffset(tile, tapRow, firstTap) + tile.channel;
    Index w = (tapRow * columns.taps + firstTap) * inputChannels + tile.channel;
    std::map<int64_t, SmallVector<std::pair<int64_t, Value>>> readersByColumn;
    for (const TapGroup &taps : tapGroups) {
      for (int64_t tap = taps.firstTap; tap < taps.endTap; ++tap) {
        Value weight =
            widen(loadChannels(weightElement, weights, w + tap * inputChannels,
                               tile.channels),
                  32);
        for (int64_t pixel = taps.firstPixel; pixel < taps.endPixel; ++pixel)
          readersByColumn[pixel * columns.stride + tap * columns.dilation]
              .emplace_back(pixel, weight);
      }
    }
    for (const auto &[column, readers] : readersByColumn) {
      Value address =
          b.address(input, inputElement, x + column * inputChannels);
      if (tile.present)
        address = guardColumn(tile.column * columns.stride +
                                  firstTap * columns.dilation + column -
                                  columns.padBefore,
                              address, lanes);
      Value value =
          pairWithZero(loadChannels(inputElement, address, 0, tile.channels));
      for (auto [pixel, weight] : readers)
        multiplyAdd(sums[pixel], value, weight);
    }
    return sums;
  }
};
} // namespace

Work nn::cpu::emitConv(Kernel &kernel, ConvOp op) {
  return ConvEmitter(kernel, op).emit();
}

Work nn::cpu::emitDepthwise(Kernel &kernel, DepthwiseOp op) {
  return DepthwiseEmitter(kernel, op).emit();
}
