// Float32 constants in 16 bits.

#ifndef NN_DIALECT_UTILS_HALFWEIGHTS_H
#define NN_DIALECT_UTILS_HALFWEIGHTS_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// To the nearest float16 or bfloat16. Null if `weights` is no constant, or a
/// finite one would become infinite.
mlir::Value roundConstant(GraphBuilder &b, mlir::Value weights,
                          mlir::FloatType narrow);

/// A 16-bit type that holds each of them exactly, as if a file stored them so.
/// Null if there is none, or they are too few to matter.
mlir::FloatType findExactHalf(mlir::Value weights);
/// In that type, or else as they are.
mlir::Value narrowExactly(GraphBuilder &b, mlir::Value weights);

} // namespace nn

#endif // NN_DIALECT_UTILS_HALFWEIGHTS_H
