// Sizes, as choices of tiling and fusion need them.
#ifndef NN_LIB_CODEGEN_SIZES_H
#define NN_LIB_CODEGEN_SIZES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "nn/Dialect/Shape/Estimate.h"

namespace nn {

Dims getLoopSizes(mlir::linalg::GenericOp generic);

} // namespace nn

#endif // NN_LIB_CODEGEN_SIZES_H
