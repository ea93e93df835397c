#include "nn/Builders/Windows.h"

#include "nn/Builders/Complex.h"
#include "nn/Builders/Numeric.h"

using namespace mlir;

namespace nn {

Dims getSameMargins(Dim length, int64_t extent, int64_t stride) {
  // Where the margin in front is the same for all lengths, the widest one
  // behind serves them all, as it adds no window.
  int64_t least = std::max<int64_t>(extent - stride, 0), most = extent - 1;
  if (!length.isStatic() && least / 2 == most / 2)
    return {most / 2, most - most / 2};
  Dim total = (ceilDiv(length, stride) - 1) * stride + extent - length;
  if (extent < stride)
    total = maxOf(total, 0);
  return {floorDiv(total, 2), total - floorDiv(total, 2)};
}

Shape padIfDynamic(GraphBuilder &b, Value &image, const Dims &margins,
                   Value filler) {
  if (margins.isStatic())
    return margins.getStatic();
  image = b.make<PadOp>(image, filler, PadMode::Constant,
                        Dims{0, margins[0], margins[2], 0},
                        Dims{0, margins[1], margins[3], 0});
  return Shape(4, 0);
}

Value poolMaxima(GraphBuilder &b, Value image, const PoolWindow &window,
                 Activation activation) {
  Shape padding =
      padIfDynamic(b, image, window.margins, b.like(image, -INFINITY));
  return b.make<MaxPool2DOp>(image, window.size, window.strides, padding,
                             activation);
}

Value poolAverages(GraphBuilder &b, Value image, const PoolWindow &window,
                   Activation activation) {
  auto pool = [&](Value input, Activation clamp) {
    Shape padding = padIfDynamic(b, input, window.margins);
    return b.make<AvgPool2DOp>(input, window.size, window.strides, padding,
                               clamp);
  };
  if (window.margins.isStatic() || !image)
    return pool(image, activation);
  // Zeros in front of the pool count, so each mean is divided by the part of
  // its window that lies in the image.
  Value ones =
      fillLike(b, image, {1, dimsOf(image)[1], dimsOf(image)[2], 1}, 1);
  Value means = pool(image, Activation::None);
  return b.make<DivOp>(means, pool(ones, Activation::None), activation);
}

Value poolNorms(GraphBuilder &b, Value image, const PoolWindow &window,
                Activation activation) {
  Value means =
      poolAverages(b, Expr(b, image).pow(2), window, Activation::None);
  return b.activate(b.make<SqrtOp>(means), activation);
}

// Runs of 1, 2, 4 ... elements are each made from two of the length before. A
// window is one run for each bit of its size.
static Value reduceAlong(GraphBuilder &b, Value runs, Reduction kind,
                         int64_t axis, int64_t window, int64_t stride,
                         int64_t dilation) {
  Dim size = dimsOf(runs)[axis], extent = (window - 1) * dilation + 1;
  if (isAlwaysAtMost(size + 1, extent))
    return sliceAxis(b, runs, axis, 0, 0);
  Dim count = floorDiv(size - extent, stride) + 1;
  int64_t covered = 0;
  Value result;
  for (int64_t length = 1;; length *= 2) {
    if (window & length) {
      Value part = sliceAxis(b, runs, axis, covered * dilation, count, stride);
      result = covered ? combine(b, kind, result, part) : part;
      covered += length;
    }
    if (covered == window)
      return result;
    size -= length * dilation;
    Value first = sliceAxis(b, runs, axis, 0, size);
    runs = combine(b, kind, first,
                   sliceAxis(b, runs, axis, length * dilation, size));
  }
}

Value reduceWindows(GraphBuilder &b, Value input, Reduction kind,
                    ArrayRef<int64_t> window, ArrayRef<int64_t> strides,
                    ArrayRef<int64_t> dilations) {
  for (auto [axis, size, stride, dilation] :
       llvm::enumerate(window, strides, dilations))
    if (!b.hasFailed())
      input = reduceAlong(b, input, kind, axis, size, stride, dilation);
  return input;
}

} // namespace nn
