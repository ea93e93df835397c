// What the passes that rewrite the graph share.
#ifndef NN_TRANSFORMS_SIMPLIFY_PATTERNS_H
#define NN_TRANSFORMS_SIMPLIFY_PATTERNS_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

/// The value of a float32 constant of one element.
std::optional<float> getScalar(mlir::Value tensor);

/// The op that makes `tensor`, if it is an `Op` on float32 with no activation.
template <typename Op>
Op getPlainOp(mlir::Value tensor) {
  auto op = tensor.getDefiningOp<Op>();
  auto clamped = tensor.getDefiningOp<ActivationOp>();
  if (!op || (clamped && clamped.getActivation() != Activation::None))
    return nullptr;
  auto isFloat = [](mlir::Value value) { return elementTypeOf(value).isF32(); };
  return isFloat(tensor) && llvm::all_of(op->getOperands(), isFloat) ? op
                                                                     : nullptr;
}

/// Moves those that follow a product above any reshape between them.
void hoistElementwiseOps(mlir::ModuleOp module);
/// Multiplies all the rows that a loop reads in turn before that loop.
void hoistProducts(mlir::ModuleOp module);
/// Folds constant scales and biases into the product or normalisation before.
void addAffinePatterns(mlir::RewritePatternSet &patterns);
/// Looks up one-hot products, and convolves an image before it is enlarged.
void addProductPatterns(mlir::RewritePatternSet &patterns);
/// Recognises GELU, layer normalisation and attention.
void addCompositePatterns(mlir::RewritePatternSet &patterns);

} // namespace nn

#endif // NN_TRANSFORMS_SIMPLIFY_PATTERNS_H
