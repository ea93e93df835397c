// Winograd's minimal filtering, for convolutions of 3x3, 5x5 or one line.
//
// A square of the input and the filter are both evaluated, as polynomials, at
// 0, at pairs of opposite points and at infinity, in that order. The products
// of those values give the output with up to a quarter of the multiplications.
// For bytes, the values are i16 and the result is exact.

#ifndef NN_CODEGEN_KERNEL_WINOGRAD_H
#define NN_CODEGEN_KERNEL_WINOGRAD_H

#include "Window.h"

#include "nn/CodeGen/Kernel/Ops.h"

namespace nn::kernel {

/// Axis 0 is the rows.
struct Square {
  Square(uint64_t tile, llvm::ArrayRef<int64_t> taps, bool isInteger = false)
      : tile(static_cast<int64_t>(tile)), taps{taps[0], taps[1]},
        isInteger(isInteger) {}
  Square(ConvOp op, uint64_t tile)
      : Square(tile, op.getTaps(), elementTypeOf(op).isInteger()) {
    for (int axis : {0, 1})
      dilations[axis] = taps[axis] == 1 ? 1 : op.getDilations()[axis];
  }

  int64_t getPixels(int axis) const { return taps[axis] == 1 ? 1 : tile; }
  int64_t getPlaces(int axis) const { return getPixels(axis) + taps[axis] - 1; }
  /// Whether it is one row or one column.
  bool isLine() const { return taps[0] == 1 || taps[1] == 1; }
  /// The places along a transformed axis.
  int64_t getSide() const { return std::max(getPlaces(0), getPlaces(1)); }
  int64_t countPlaces() const { return getPlaces(0) * getPlaces(1); }
  /// The images, and the squares down and across each, for [N, H, W] pixels.
  Dims getGrid(const Dims &pixels) const;

  /// The positive one of each pair.
  llvm::ArrayRef<double> getPoints() const;
  /// What interpolation multiplies each place of a row or a column by.
  llvm::SmallVector<double> getScales() const;
  /// Integers have whole scales, so their sums come out this many times too
  /// large. Its power of two must not make them wrap.
  uint32_t getExcess() const;

  int64_t tile;
  std::array<int64_t, 2> taps;
  bool isInteger;
  /// A square's pixels lie this far apart, with other squares' between them.
  std::array<int64_t, 2> dilations{1, 1};
};

/// Whether the op's shapes and types allow it.
bool fitsWinograd(ConvOp op, Square square);

/// The cycles that it takes, over those of a plain convolution with the same
/// multiplier.
double estimateWinogradShare(ConvOp op, Square square);

/// It must win clearly, since it also costs memory and, for floats, accuracy.
inline constexpr double kMaxWinogradShare = 0.8;

/// Gives the op its fastest squares, if any gain and its weights allow them.
void allowWinograd(ConvOp op);

} // namespace nn::kernel

#endif // NN_CODEGEN_KERNEL_WINOGRAD_H
