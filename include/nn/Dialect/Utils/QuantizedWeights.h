// Giving stored integers a quantised type, and moving weights that have one.
//
// Like the builder's own methods, these give null once it has failed.
#ifndef NN_DIALECT_UTILS_QUANTIZEDWEIGHTS_H
#define NN_DIALECT_UTILS_QUANTIZEDWEIGHTS_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// `nn.storage_cast` to a quantised `element`, unless that can be folded.
mlir::Value reinterpretAsQuantized(GraphBuilder &b, mlir::Value integers,
                                   mlir::Type element);

// The builder's ops, except that a dequantised constant stays one, so long as
// its quantised axis stays whole.
mlir::Value transposeWeights(GraphBuilder &b, mlir::Value real,
                             llvm::ArrayRef<int64_t> permutation);
mlir::Value reshapeWeights(GraphBuilder &b, mlir::Value real,
                           const Dims &shape);

} // namespace nn

#endif // NN_DIALECT_UTILS_QUANTIZEDWEIGHTS_H
