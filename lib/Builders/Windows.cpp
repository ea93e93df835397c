#include "nn/Builders/Decompose.h"

using namespace mlir;
using namespace nn;

Value nn::padOrCrop(GraphBuilder &b, Value input, const Dims &low,
                    const Dims &high, Value filler) {
  if (b.hasFailed())
    return {};
  Dims before, after, starts, sizes;
  for (auto [size, first, last] : llvm::zip(dimsOf(input), low, high)) {
    before.push_back(maxOf(first, 0));
    after.push_back(maxOf(last, 0));
    starts.push_back(before.back() - first);
    sizes.push_back(size + first + last);
  }
  if (before.join(after) != Dims(2 * before.size(), 0))
    input = b.make<PadOp>(input, filler, PadMode::Constant, before, after);
  return b.slice(input, starts, sizes);
}

// Each element is padded along a new axis, which is then merged away.
Value nn::dilate(GraphBuilder &b, Value input, ArrayRef<int64_t> factors,
                 Value filler) {
  for (auto [axis, factor] : llvm::enumerate(factors)) {
    if (b.hasFailed() || factor == 1 || isAlwaysAtMost(dimsOf(input)[axis], 1))
      continue;
    Dims shape = dimsOf(input), none(shape.size() + 1, 0), gaps = none;
    gaps[axis + 1] = factor - 1;
    shape[axis] *= factor;
    input = padOrCrop(b, insertAxis(b, input, axis + 1), none, gaps, filler);
    input = sliceAxis(b, b.reshape(input, shape), axis, 0,
                      maxOf(shape[axis] - (factor - 1), 0));
  }
  return input;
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

Value nn::reduceWindows(GraphBuilder &b, Value input, Reduction kind,
                        ArrayRef<int64_t> window, ArrayRef<int64_t> strides,
                        ArrayRef<int64_t> dilations) {
  for (auto [axis, size, stride, dilation] :
       llvm::enumerate(window, strides, dilations))
    if (!b.hasFailed())
      input = reduceAlong(b, input, kind, axis, size, stride, dilation);
  return input;
}
