// Register tiles for convolutions, read straight from the NHWC input.
//
// A tile is some neighbouring pixels of one output row by some output channels.
// Its sums start as the bias, stay in registers over the whole window, and go
// through the epilogue on their way to memory. Filter rows that lie in the
// padding are left out by the loop's bounds, and filter columns by `planRow`.
// In a row of dynamic width, tiles that may pass an edge are guarded instead.

#ifndef NN_CODEGEN_CPU_KERNELS_WINDOWEMITTER_H
#define NN_CODEGEN_CPU_KERNELS_WINDOWEMITTER_H

#include "Kernel.h"
#include "Tiling.h"

namespace nn::cpu {

using Sums = Emitter::Values;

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
  using Value = mlir::Value;
  using TileBody =
      llvm::function_ref<void(const Tile &, llvm::ArrayRef<TapGroup>)>;

  template <typename Op>
  WindowEmitter(Kernel &kernel, Op op, int64_t tapRows, int64_t tapColumns)
      : kernel(kernel), b(kernel.b), lanes(getLanes(b.isa, elementTypeOf(op))),
        input(kernel.pointers.at(op.getInput())),
        weights(kernel.pointers.at(op.getWeights())),
        bias(kernel.pointers.lookup(op.getBias())), element(elementTypeOf(op)),
        inputElement(elementTypeOf(op.getInput())),
        weightElement(elementTypeOf(op.getWeights())), resultShape(dimsOf(op)),
        images(dimsOf(op.getInput())[0]),
        inputChannels(dimsOf(op.getInput())[3]),
        rows(WindowAxis::of(op, 0, tapRows)),
        columns(WindowAxis::of(op, 1, tapColumns)) {}

  bool isPointwise() { return rows.isPointwise() && columns.isPointwise(); }

  /// The filter rows that lie inside the image, for an output row.
  std::pair<Index, Index> getTapRows(const Index &row);

  /// The offset of the first channel that a tap reads for the tile's first
  /// pixel.
  Index getInputOffset(const Tile &tile, const Index &tapRow,
                       const Index &tapColumn);

  /// A whole vector, of which only `count` lanes are read.
  Value loadChannels(mlir::Type type, Value base, const Index &offset,
                     int64_t count);

  /// Signed integers, in lanes of `bits` bits. Floats stay as they are.
  Value widen(Value vector, unsigned bits);

  /// An i16 in each 32-bit lane, as a pair whose second is zero.
  Value pairWithZero(Value halves);

  /// For each vector of channels, for each pixel.
  Sums startSums(const Tile &tile);

  /// Integer factors are vectors of the usual size that hold pairs of i16.
  /// `isCrowded` says that the sums fill most of the registers.
  void multiplyAdd(Value &sum, Value x, Value weight, bool isCrowded);
  /// `x` may also be one pair, for all lanes.
  Value addPairsApart(Value sum, Value x, Value weight);
  Value pin(Value sum, mlir::ValueRange rivals);
  void finish(const Tile &tile, const Sums &sums);

  /// `address`, or that of `count` zeros if the input has no such column.
  Value guardColumn(const Index &column, Value address, int64_t count);

  /// Moves `tile` from where it is to `end`, in a row of dynamic width.
  void forEachDynamicTile(Tile tile, const Index &end, int64_t maxPixels,
                          TileBody body);
  Index getRowEnd(const Tile &first);

  /// Moves `tile` along `span` from where it is, calling `body` at each place.
  void forEachTile(Tile tile, const WindowAxis &span, int64_t maxPixels,
                   TileBody body);
  std::string describe(llvm::StringRef kind);
  double estimateCycles(Dim productsPerResult);

  Kernel &kernel;
  Emitter &b;
  int64_t lanes;
  Value input, weights, bias;
  mlir::Type element, inputElement, weightElement;
  Dims resultShape;
  Dim images, inputChannels;
  WindowAxis rows, columns;
  /// The pixels that stand for a row, where rows are joined or cut.
  int64_t rowPixels = 0;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_WINDOWEMITTER_H
