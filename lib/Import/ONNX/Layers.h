// The layers that quantised and fused ops share with their plain forms. Each
// reads the node's attributes, and gives null after an error.
#ifndef NN_LIB_IMPORT_ONNX_LAYERS_H
#define NN_LIB_IMPORT_ONNX_LAYERS_H

#include "Node.h"

#include "nn/Builders/Expr.h"

namespace nn::onnx {

/// Conv. An int16 input, with an int8 or int16 filter, gives int32.
mlir::Value convolve(Node &node, mlir::Value input, mlir::Value filter,
                     mlir::Value bias);

/// AveragePool, and the global pools, of a channels-last tensor.
mlir::Value poolAverages(Node &node, mlir::Value image);
mlir::Value poolGlobally(Node &node, mlir::Value image, Reduction kind);

/// NumPy's matmul. With `widens`, int16 times int8 or int16 gives int32.
mlir::Value multiplyMatrices(Node &node, mlir::Value lhs, mlir::Value rhs,
                             bool widens = false);
/// Gemm. `addend` may be null.
mlir::Value multiplyAndAdd(Node &node, mlir::Value lhs, mlir::Value rhs,
                           mlir::Value addend);

/// An activation function that an attribute names.
using Function = std::function<Expr(Expr)>;
/// It takes what it needs from the fronts of `alphas` and `betas`. Null after
/// an error.
Function findActivation(Node &node, llvm::StringRef name,
                        llvm::ArrayRef<float> &alphas,
                        llvm::ArrayRef<float> &betas);

} // namespace nn::onnx

#endif // NN_LIB_IMPORT_ONNX_LAYERS_H
