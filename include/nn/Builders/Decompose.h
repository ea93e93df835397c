// What source formats have ops for, written with the dialect's own.
//
// Like the builder's methods, these give null once it has failed. The caller
// checks axes and ranks.
#ifndef NN_BUILDERS_DECOMPOSE_H
#define NN_BUILDERS_DECOMPOSE_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

mlir::Value insertAxis(GraphBuilder &b, mlir::Value input, int64_t axis);
mlir::Value sliceAxis(GraphBuilder &b, mlir::Value input, int64_t axis,
                      Dim start, Dim size, Dim stride = 1);
/// Without `axis`, whose size must be 1.
mlir::Value removeAxis(GraphBuilder &b, mlir::Value input, int64_t axis);
/// `value` throughout `shape`, with the elements of `other`.
mlir::Value fillLike(GraphBuilder &b, mlir::Value other, const Dims &shape,
                     double value);

// Numbers

/// The sum of booleans is their maximum, and their product is their minimum.
Reduction adaptToBooleans(Reduction kind, mlir::Value operand);
/// One step of a reduction, element by element.
mlir::Value combine(GraphBuilder &b, Reduction kind, mlir::Value lhs,
                    mlir::Value rhs);
/// Python's `//` and `%`.
mlir::Value floorDivide(GraphBuilder &b, mlir::Value lhs, mlir::Value rhs);
mlir::Value floorRemainder(GraphBuilder &b, mlir::Value lhs, mlir::Value rhs);
/// -1, 0 or 1, and 0 for NaN.
mlir::Value signOf(GraphBuilder &b, mlir::Value input);
/// The first int32 index of the `Max` or `Min` on `axis`, which keeps size 1. A
/// NaN is both.
mlir::Value findExtreme(GraphBuilder &b, mlir::Value input, Reduction kind,
                        int64_t axis);
mlir::Value sumCumulatively(GraphBuilder &b, mlir::Value input, int64_t axis,
                            bool isExclusive, bool isReversed);
/// The same bytes as other elements. A change of width adds or removes a last
/// axis, which runs from the low bits to the high.
mlir::Value reinterpret(GraphBuilder &b, mlir::Value input, mlir::Type element);

// Indices. Out of range, they read zero and write nothing.

/// Integers of any type as int32 or int64, which `nn.gather` takes.
mlir::Value toIndices(GraphBuilder &b, mlir::Value integers);
mlir::Value isInRange(GraphBuilder &b, mlir::Value index, Dim size);
/// The row-major offset in `shape`, or -1 outside it. There is a coordinate for
/// each axis, and they broadcast against each other.
mlir::Value flattenCoordinates(GraphBuilder &b, mlir::ValueRange coordinates,
                               const Dims &shape);
/// Replaces `axis` by the axes of `indices`, whose first `batchAxes` are the
/// input's own.
mlir::Value take(GraphBuilder &b, mlir::Value input, mlir::Value indices,
                 int64_t axis, int64_t batchAxes = 0);
/// The last axis of `points`, which is static, holds coordinates on the input's
/// first axes.
mlir::Value gatherPoints(GraphBuilder &b, mlir::Value input,
                         mlir::Value points);
/// The reverse: `updates` has the shape that `gatherPoints` would give.
mlir::Value scatterPoints(GraphBuilder &b, mlir::Value input,
                          mlir::Value points, mlir::Value updates,
                          std::optional<Reduction> kind);

/// The int32 positions, ascending, at which a list of booleans is true.
mlir::Value findTrue(GraphBuilder &b, mlir::Value flags);

// Windows. Each list has an entry for each axis.

/// Puts `factor - 1` of the scalar `filler` between neighbours.
mlir::Value dilate(GraphBuilder &b, mlir::Value input,
                   llvm::ArrayRef<int64_t> factors, mlir::Value filler);
/// A negative amount cuts elements off. A null `filler` is zero.
mlir::Value padOrCrop(GraphBuilder &b, mlir::Value input, const Dims &low,
                      const Dims &high, mlir::Value filler);
/// Of each window that lies wholly inside the input.
mlir::Value reduceWindows(GraphBuilder &b, mlir::Value input, Reduction kind,
                          llvm::ArrayRef<int64_t> window,
                          llvm::ArrayRef<int64_t> strides,
                          llvm::ArrayRef<int64_t> dilations);

// Complex numbers

/// Two tensors of floats. A null imaginary part is zero.
struct ComplexParts {
  mlir::Value real, imaginary;
};

ComplexParts splitComplex(GraphBuilder &b, mlir::Value complex);
mlir::Value joinComplex(GraphBuilder &b, ComplexParts parts);
ComplexParts multiplyComplex(GraphBuilder &b, ComplexParts lhs,
                             ComplexParts rhs);
/// Any other product, from that of real tensors.
ComplexParts multiplyComplex(
    GraphBuilder &b, ComplexParts lhs, ComplexParts rhs,
    llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> times);
/// The discrete Fourier transform of the last axis, which is not empty.
ComplexParts transformFourier(GraphBuilder &b, ComplexParts signal);

} // namespace nn

#endif // NN_BUILDERS_DECOMPOSE_H
