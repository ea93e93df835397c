// An op table's entry for an elementwise op that is written as an expression.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_EXPRESSION_H
#define NN_IMPORT_ONNX_OPS_UTILS_EXPRESSION_H

#include "Import/ONNX/Node.h"
#include "nn/Builders/Expr.h"

namespace nn::onnx {

template <Expr (*expression)(Node &, Expr)>
mlir::LogicalResult buildExpression(Node &node) {
  return node.yield(expression(node, {node, node.input(0)}));
}

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_EXPRESSION_H
