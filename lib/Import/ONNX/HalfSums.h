// In a float16 model, a product's sums stay float32 through the smooth nodes
// that follow, as in ONNX Runtime. Rounding at each would keep them from being
// fused, and their last bits depend on the order of the sums anyway.

#ifndef NN_IMPORT_ONNX_HALFSUMS_H
#define NN_IMPORT_ONNX_HALFSUMS_H

#include "Node.h"

namespace nn::onnx {

/// Makes the node's float16 operands float32, if it is a product or goes on
/// from one.
bool widenSums(GraphBuilder &b, const proto::Node &source,
               llvm::MutableArrayRef<Operand> operands);
/// Gives such a node's result as float16, in which the next finds the float32.
mlir::Value narrowSums(GraphBuilder &b, mlir::Value result);
/// Removes the marks that it does so by.
void forgetSums(mlir::Operation *root);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_HALFSUMS_H
