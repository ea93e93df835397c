// What the builders of elementwise ops share.
#ifndef NN_LIB_IMPORT_ONNX_FORMULAS_H
#define NN_LIB_IMPORT_ONNX_FORMULAS_H

#include "Node.h"

#include "nn/Builders/Expr.h"

namespace nn::onnx {

/// log(1 + x), which stays accurate for a small x.
inline Expr logOfOnePlus(Expr x) {
  Expr sum = x + 1.0;
  // The quotient undoes the rounding of the sum.
  Expr kept = sum - 1.0;
  Expr correction = kept.is(Comparison::Equal, x).choose(x.with(1.0), x / kept);
  return sum.is(Comparison::Equal, 1.0)
      .choose(x, sum.apply<LogOp>() * correction);
}

inline Expr softplusOf(Expr x) {
  return x.with(x.getBuilder().activate(x, Activation::Relu)) +
         logOfOnePlus((-x.apply<AbsOp>()).apply<ExpOp>());
}

template <typename Op>
mlir::LogicalResult buildUnary(Node &node) {
  return node.yield(node.make<Op>(node.input(0)));
}

template <typename Op>
mlir::LogicalResult buildBinary(Node &node) {
  return node.yield(node.make<Op>(node.input(0), node.input(1)));
}

/// For an op of one input.
template <Expr (*formula)(Node &, Expr)>
mlir::LogicalResult buildFormula(Node &node) {
  return node.yield(formula(node, {node, node.input(0)}));
}

} // namespace nn::onnx

#endif // NN_LIB_IMPORT_ONNX_FORMULAS_H
