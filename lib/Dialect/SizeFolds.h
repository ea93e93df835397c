#ifndef NN_LIB_DIALECT_SIZEFOLDS_H
#define NN_LIB_DIALECT_SIZEFOLDS_H

#include "nn/Dialect/Ops.h"

namespace nn {

/// The elements of the op's result, if it computes on an `nn.sizes` and they
/// can be written as expressions.
std::optional<Dims> evaluateSizes(mlir::Operation *op);

} // namespace nn

#endif // NN_LIB_DIALECT_SIZEFOLDS_H
