#ifndef NN_CODEGEN_COMMON_MATH_EXPANDMATH_H
#define NN_CODEGEN_COMMON_MATH_EXPANDMATH_H

#include "mlir/IR/Operation.h"

namespace nn {

struct MathInstructions {
  bool hasRounding = false, hasHalfConversions = false;
};

/// Replaces the function's math ops by arithmetic. Rounding to whole numbers
/// stays if the target has instructions for it.
void expandMath(mlir::Operation *function, MathInstructions target);

/// Only `tanh`, whose last bits some models amplify.
void expandTanh(mlir::Operation *function);

/// Only the rounding of floats to float16.
void expandHalfRounding(mlir::Operation *function);

} // namespace nn

#endif // NN_CODEGEN_COMMON_MATH_EXPANDMATH_H
