#ifndef NN_DIALECT_IR_SIZEFOLDS_H
#define NN_DIALECT_IR_SIZEFOLDS_H

#include "nn/Dialect/IR/Ops.h"

namespace nn {

/// The elements of the op's result, if it computes on an `nn.sizes` and they
/// can be written as expressions.
std::optional<Dims> evaluateSizes(mlir::Operation *op);

} // namespace nn

#endif // NN_DIALECT_IR_SIZEFOLDS_H
