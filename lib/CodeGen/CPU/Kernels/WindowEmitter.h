// Register tiles for convolutions, read straight from the NHWC input.
//
// A tile is some neighbouring pixels of one output row by some output channels.
// Its sums start as the bias, stay in registers over the whole window, and go
// through the epilogue on their way to memory. Filter rows that lie in the
// padding are left out by the loop's bounds, and filter columns by `planRow`.
// In a row of dynamic width, tiles that may pass an edge are guarded instead.

#ifndef NN_CODEGEN_CPU_KERNELS_WINDOWEMITTER_H
#define NN_CODEGEN_CPU_KERNELS_WINDOWEMITTER_H

#include "Factors.h"
#include "Kernel.h"
#include "Tiling.h"

namespace nn::cpu {

/// Where a tile lies in the output.
struct Tile {
  Index image, row, column, channel;
  int64_t pixels, channels;
  /// Of a guarded tile: how many of its pixels lie in the row.
  std::optional<Index> present = std::nullopt;
  /// Its code serves both ends of its row, so it guards the outer columns.
  bool slides = false;
};

/// What convolutions and depthwise convolutions share.
class WindowEmitter {
protected:
  using Value = mlir::Value;
  using TileBody =
      llvm::function_ref<void(const Tile &, llvm::ArrayRef<TapGroup>)>;

  template <typename Op>
  WindowEmitter(Kernel &kernel, Op op)
      : kernel(kernel), b(kernel.b), factors(getFactors(op)),
        lanes(b.isa.lanes * sizeof(float) / getElementBytes(elementTypeOf(op))),
        input(kernel.pointers.at(op.getInput())),
        weights(kernel.pointers.at(op.getWeights())),
        bias(kernel.pointers.lookup(op.getBias())), element(elementTypeOf(op)),
        inputElement(elementTypeOf(op.getInput())),
        weightElement(getMemoryType(b, factors.weight)),
        resultShape(dimsOf(op)), images(dimsOf(op.getInput())[0]),
        inputChannels(dimsOf(op.getInput())[3]), rows(WindowAxis::of(op, 0)),
        columns(WindowAxis::of(op, 1)), fill(op.getFill()) {}

  bool isPointwise() { return rows.isPointwise() && columns.isPointwise(); }

  /// The taps on an axis that lie inside the image, for one output.
  std::pair<Index, Index> getTapsInside(const WindowAxis &axis,
                                        const Index &output);

  /// The offset of the first channel that a tap reads for the tile's first
  /// pixel.
  Index getInputOffset(const Tile &tile, const Index &tapRow,
                       const Index &tapColumn);

  /// A whole vector, of which only `count` lanes are read.
  Value loadChannels(mlir::Type type, Value base, const Index &offset,
                     int64_t count);

  Sums startSums(const Tile &tile);
  Value add(Value sum, Value term);
  /// Stores the tile's channels of one of its pixels.
  void finishPixel(const Tile &tile, const Index &pixel,
                   llvm::ArrayRef<Value> vectors);
  void finish(const Tile &tile, const Sums &sums);

  /// `address`, or that of `count` of `fill` if the input has no such column.
  Value guardColumn(const Index &column, Value address, int64_t count);

  /// Moves `tile` from where it is to `end`, in a row of dynamic width.
  void forEachDynamicTile(Tile tile, const Index &end, int64_t maxPixels,
                          TileBody body);
  Index getRowEnd(const Tile &first);

  /// Moves `tile` along its row from where it is, calling `body` at each place.
  void forEachTile(Tile tile, int64_t maxPixels, TileBody body,
                   int64_t unit = 1);
  /// For a depthwise convolution. Where it saves code, the tiles all slide, and
  /// the last overlaps the one before.
  void forEachSlidingTile(Tile tile, int64_t maxPixels, TileBody body);
  /// `address`, guarded if the tile's input `column` may be padding.
  Value guardIfNeeded(const Tile &tile, const Index &column, Value address);
  std::string describe(llvm::StringRef kind);
  double estimateCycles(Dim productsPerResult);

  Kernel &kernel;
  Emitter &b;
  Factors factors;
  int64_t lanes;
  Value input, weights, bias;
  mlir::Type element, inputElement, weightElement;
  Dims resultShape;
  Dim images, inputChannels;
  WindowAxis rows, columns;
  /// What the padding holds.
  int32_t fill;
  /// The pixels that stand for a row, where rows are joined or cut.
  int64_t rowPixels = 0;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_WINDOWEMITTER_H
