// Winograd's transforms of an image and of the products. The lanes run along
// the channels, which are floats, or integers that may wrap.

#ifndef NN_CODEGEN_CPU_KERNELS_SQUARES_H
#define NN_CODEGEN_CPU_KERNELS_SQUARES_H

#include "CodeGen/Kernel/Winograd.h"
#include "Kernel.h"
#include "TileProduct.h"

namespace nn::cpu {

/// `sum + factor * x`, where a null sum is zero.
mlir::Value addScaled(Emitter &b, mlir::Value sum, double factor,
                      mlir::Value x);

class Squares {
public:
  using Value = mlir::Value;

  /// They cover the [N, H, W] `pixels` of the result.
  Squares(Kernel &kernel, Square shape, const Dims &pixels)
      : shape(shape), kernel(kernel), b(kernel.b), pixels(pixels) {}

  Dim count() const { return shape.getGrid(pixels).product(); }
  /// The first pixel of a square.
  Position locate(const Index &square);
  /// By that many of a square's pixels.
  Position move(const Position &at, const Index &rows, const Index &columns);

  /// The address of a pixel's channels, or of as many of `fill`.
  Value locateInput(Value image, const Position &at, int32_t fill);

  /// `load` gives a pixel's vector, and `store` gets a place's. Both count row
  /// by row.
  void transformInput(llvm::function_ref<Value(int64_t)> load,
                      llvm::function_ref<void(int64_t, Value)> store);
  /// `store` gets the pixels that lie inside the result. Gives a sum of some,
  /// to which every place adds.
  Value
  transformOutput(const Position &corner, llvm::ArrayRef<double> scales,
                  llvm::function_ref<Value(int64_t)> load,
                  llvm::function_ref<void(const Position &, Value)> store);
  void forEachPixel(const Position &corner,
                    llvm::function_ref<void(const Position &)> body);

  const Square shape;

private:
  Kernel &kernel;
  Emitter &b;
  Dims pixels;
};

} // namespace nn::cpu

#endif // NN_CODEGEN_CPU_KERNELS_SQUARES_H
