// Matrix products, for every op that holds one. Each gives null after an error.

#ifndef NN_IMPORT_ONNX_OPS_UTILS_MATMUL_H
#define NN_IMPORT_ONNX_OPS_UTILS_MATMUL_H

#include "Import/ONNX/Node.h"

namespace nn::onnx {

/// NumPy's matmul. With `widens`, int16 times int8 or int16 gives int32.
mlir::Value multiplyMatrices(Node &node, mlir::Value lhs, mlir::Value rhs,
                             bool widens = false);

/// Gemm. `addend` may be null.
mlir::Value multiplyAndAdd(Node &node, mlir::Value lhs, mlir::Value rhs,
                           mlir::Value addend);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_MATMUL_H
