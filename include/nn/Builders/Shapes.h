// Arithmetic on shapes, axes and positions.

#ifndef NN_BUILDERS_SHAPES_H
#define NN_BUILDERS_SHAPES_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// `first`, `first + 1` ... below `end`.
inline Shape axesBetween(int64_t first, int64_t end) {
  return llvm::to_vector(llvm::seq(first, std::max(first, end)));
}

/// The permutation that takes axis `from` to place `to`.
Shape moveAxis(int64_t rank, int64_t from, int64_t to);

/// `shape` without the sizes at `axes`.
Dims dropAxes(const Dims &shape, llvm::ArrayRef<int64_t> axes);

/// From a pair for each axis to the amounts before and the amounts after.
std::pair<Dims, Dims> splitPairs(const Dims &pairs);

/// Python's negative indices.
inline Dim countFromEnd(Dim index, Dim length) {
  return index + lessFlag(index, 0) * length;
}

/// The first element and the number of elements of `begin:end:stride`.
std::pair<Dim, Dim> resolveRange(std::optional<Dim> begin,
                                 std::optional<Dim> end, Dim stride,
                                 Dim length);

/// `size`, or `open` where that is -1. It is one atom, so products stay short.
inline Dim resolveOpenSize(Dim size, Dim open) {
  return maxOf(size, lessFlag(size, 0) * open);
}

/// The shape of `elements` where only a run can tell which size, if any, is the
/// -1.
Dims resolveOpenShape(GraphBuilder &b, Dims shape, Dim elements);

} // namespace nn

#endif // NN_BUILDERS_SHAPES_H
