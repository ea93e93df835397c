#include "nn/Builders/Shapes.h"

using namespace mlir;

namespace nn {

Shape moveAxis(int64_t rank, int64_t from, int64_t to) {
  Shape permutation = axesBetween(0, rank);
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return permutation;
}

Dims dropAxes(const Dims &shape, ArrayRef<int64_t> axes) {
  Dims kept;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (!llvm::is_contained(axes, axis))
      kept.push_back(size);
  return kept;
}

std::pair<Dims, Dims> splitPairs(const Dims &pairs) {
  Dims low, high;
  for (auto [index, amount] : llvm::enumerate(pairs))
    (index % 2 ? high : low).push_back(amount);
  return {low, high};
}

std::pair<Dim, Dim> resolveRange(std::optional<Dim> begin,
                                 std::optional<Dim> end, Dim stride,
                                 Dim length) {
  Dim forwards = lessFlag(0, stride);
  Dim low = forwards - 1, high = low + length;
  auto resolve = [&](std::optional<Dim> index, Dim otherwise) {
    return index ? clampDim(countFromEnd(*index, length), low, high)
                 : otherwise;
  };
  Dim first = resolve(begin, high - forwards * length);
  Dim last = resolve(end, low + forwards * length);
  return {first, maxOf(ceilDiv(last - first, stride), 0)};
}

Dims resolveOpenShape(GraphBuilder &b, Dims shape, Dim elements) {
  Dim known = 1;
  for (Dim size : shape) {
    b.checkRange(size, -1, kMaxDimension, "a size");
    known *= maxOf(size, -size);
  }
  for (Dim &size : shape)
    size = resolveOpenSize(size, floorDiv(elements, known));
  return shape;
}

} // namespace nn
