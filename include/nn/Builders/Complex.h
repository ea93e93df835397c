// Complex numbers, as pairs of real tensors.

#ifndef NN_BUILDERS_COMPLEX_H
#define NN_BUILDERS_COMPLEX_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// Two tensors of floats. A null imaginary part is zero.
struct ComplexParts {
  mlir::Value real, imaginary;
};

ComplexParts splitComplex(GraphBuilder &b, mlir::Value complex);
mlir::Value joinComplex(GraphBuilder &b, ComplexParts parts);

ComplexParts multiplyComplex(GraphBuilder &b, ComplexParts lhs,
                             ComplexParts rhs);

/// Any other product, from that of real tensors.
ComplexParts multiplyComplex(
    GraphBuilder &b, ComplexParts lhs, ComplexParts rhs,
    llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> times);

} // namespace nn

#endif // NN_BUILDERS_COMPLEX_H
