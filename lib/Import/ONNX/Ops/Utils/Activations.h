#ifndef NN_IMPORT_ONNX_OPS_UTILS_ACTIVATIONS_H
#define NN_IMPORT_ONNX_OPS_UTILS_ACTIVATIONS_H

#include "Import/ONNX/Node.h"
#include "nn/Builders/Expr.h"

namespace nn::onnx {

/// An activation function that an attribute names.
using ActivationFunction = std::function<Expr(Expr)>;
/// It takes what it needs from the fronts of `alphas` and `betas`. Null after
/// an error.
ActivationFunction findActivation(Node &node, llvm::StringRef name,
                                  llvm::ArrayRef<float> &alphas,
                                  llvm::ArrayRef<float> &betas);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_ACTIVATIONS_H
