// Arithmetic that the dialect has no op for.

#ifndef NN_BUILDERS_NUMERIC_H
#define NN_BUILDERS_NUMERIC_H

#include "nn/Builders/Expr.h"

namespace nn {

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

/// log(1 + x), which stays accurate for a small x.
Expr logOfOnePlus(Expr x);
Expr softplusOf(Expr x);

/// The uint64 length of a range of integers, by a `delta` that is not 0.
Expr countRangeSteps(Expr start, Expr limit, Expr delta);

/// The same bytes as other elements. A change of width adds or removes a last
/// axis, which runs from the low bits to the high.
mlir::Value reinterpret(GraphBuilder &b, mlir::Value input, mlir::Type element);

/// To the nearest float32 whose low half is zero, with ties to even.
mlir::Value roundToBFloat16(GraphBuilder &b, mlir::Value input);

} // namespace nn

#endif // NN_BUILDERS_NUMERIC_H
