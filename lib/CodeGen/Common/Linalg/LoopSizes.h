// Sizes, as choices of tiling and fusion need them.
#ifndef NN_CODEGEN_COMMON_LINALG_LOOPSIZES_H
#define NN_CODEGEN_COMMON_LINALG_LOOPSIZES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "nn/Dialect/Shape/Estimate.h"

namespace nn {

Dims getLoopSizes(mlir::linalg::GenericOp generic);

} // namespace nn

#endif // NN_CODEGEN_COMMON_LINALG_LOOPSIZES_H
