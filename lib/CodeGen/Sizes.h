// Sizes, as choices of tiling and fusion need them.
#ifndef NN_LIB_CODEGEN_SIZES_H
#define NN_LIB_CODEGEN_SIZES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "nn/Dialect/Tensors.h"

namespace nn {

/// A guess, which takes each symbol to be of middling size.
int64_t estimateSize(Dim size);

Dims getLoopSizes(mlir::linalg::GenericOp generic);

} // namespace nn

#endif // NN_LIB_CODEGEN_SIZES_H
