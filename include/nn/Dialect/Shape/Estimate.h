#ifndef NN_DIALECT_SHAPE_ESTIMATE_H
#define NN_DIALECT_SHAPE_ESTIMATE_H

#include "nn/Dialect/IR/Tensors.h"

namespace nn {

/// A guess, for cost models, which takes each symbol to be 128.
int64_t estimateSize(Dim size);
double estimateBytes(mlir::Value tensor);

} // namespace nn

#endif // NN_DIALECT_SHAPE_ESTIMATE_H
