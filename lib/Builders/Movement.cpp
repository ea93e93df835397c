#include "nn/Builders/Movement.h"

#include "nn/Builders/Complex.h"

using namespace mlir;

namespace nn {

Value insertAxis(GraphBuilder &b, Value input, int64_t axis) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(input);
  shape.insert(shape.begin() + axis, 1);
  return b.reshape(input, shape);
}

Value removeAxis(GraphBuilder &b, Value input, int64_t axis) {
  if (b.hasFailed())
    return {};
  Dims shape = dimsOf(input);
  shape.erase(shape.begin() + axis);
  return b.reshape(input, shape);
}

Value flatten(GraphBuilder &b, Value input) {
  return b.hasFailed() ? Value() : b.reshape(input, {dimsOf(input).product()});
}

Value withAxisMoved(GraphBuilder &b, Value input, int64_t from, int64_t to) {
  if (b.hasFailed())
    return {};
  return b.transpose(input, moveAxis(rankOf(input), from, to));
}

Value moveChannelsLast(GraphBuilder &b, Value tensor) {
  if (b.hasFailed())
    return {};
  return b.transpose(tensor, moveAxis(rankOf(tensor), 1, rankOf(tensor) - 1));
}

Value moveChannelsFirst(GraphBuilder &b, Value tensor) {
  if (b.hasFailed())
    return {};
  return b.transpose(tensor, moveAxis(rankOf(tensor), rankOf(tensor) - 1, 1));
}

Value sliceAxis(GraphBuilder &b, Value input, int64_t axis, Dim start, Dim size,
                Dim stride) {
  if (b.hasFailed())
    return {};
  Dims sizes = dimsOf(input), starts(sizes.size(), 0), strides(sizes.size(), 1);
  starts[axis] = start;
  sizes[axis] = size;
  strides[axis] = stride;
  return b.slice(input, starts, sizes, strides);
}

Value reverseAxis(GraphBuilder &b, Value input, int64_t axis) {
  if (b.hasFailed())
    return {};
  Dim size = dimsOf(input)[axis];
  return sliceAxis(b, input, axis, size - 1, size, -1);
}

SmallVector<Value> splitAxis(GraphBuilder &b, Value input, int64_t axis,
                             const Dims &lengths) {
  SmallVector<Value> parts;
  Dim start = 0;
  for (Dim length : lengths) {
    parts.push_back(sliceAxis(b, input, axis, start, length));
    start += length;
  }
  return parts;
}

// Broadcasts along a new axis before each one that repeats. An axis of size 1
// needs no new one.
Value tile(GraphBuilder &b, Value input, const Dims &multiples) {
  if (b.hasFailed())
    return {};
  Dims spaced, repeated, merged;
  for (auto [size, count] : llvm::zip(dimsOf(input), multiples)) {
    if (count != 1 && size != 1) {
      spaced.push_back(1);
      repeated.push_back(count);
    }
    spaced.push_back(size);
    repeated.push_back(size == 1 ? count : size);
    merged.push_back(count * size);
  }
  return b.reshape(b.broadcast(b.reshape(input, spaced), repeated), merged);
}

Value fillLike(GraphBuilder &b, Value other, const Dims &shape, double value) {
  return b.broadcast(b.like(other, value), shape);
}

Value padOrCrop(GraphBuilder &b, Value input, const Dims &low, const Dims &high,
                Value filler) {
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
Value dilate(GraphBuilder &b, Value input, ArrayRef<int64_t> factors,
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

} // namespace nn
