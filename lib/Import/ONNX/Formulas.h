// Short ways to write elementwise formulas.
#ifndef NN_LIB_IMPORT_ONNX_FORMULAS_H
#define NN_LIB_IMPORT_ONNX_FORMULAS_H

#include "Node.h"

namespace nn::onnx {

/// A tensor, whose operators build ops. A number beside it takes its type.
struct Formula {
  GraphBuilder &b;
  mlir::Value value;

  operator mlir::Value() const { return value; }
  Formula with(mlir::Value other) const { return {b, other}; }
  Formula with(double number) const { return {b, b.like(value, number)}; }

  template <typename Op, typename... Others>
  Formula apply(Others... others) const {
    return with(b.make<Op>(value, with(others).value...));
  }
  Formula operator+(auto other) const { return apply<AddOp>(other); }
  Formula operator-(auto other) const { return apply<SubOp>(other); }
  Formula operator*(auto other) const { return apply<MulOp>(other); }
  Formula operator/(auto other) const { return apply<DivOp>(other); }
  Formula operator-() const { return apply<NegOp>(); }
  /// Adds no op for a factor of 1.
  Formula scaledBy(double factor) const {
    return factor == 1 ? *this : *this * factor;
  }

  Formula is(Comparison comparison, auto other) const {
    return with(b.compare(value, comparison, with(other)));
  }
  /// Of a condition.
  Formula choose(mlir::Value ifTrue, mlir::Value ifFalse) const {
    return with(b.select(value, ifTrue, ifFalse));
  }
};

/// log(1 + x), which stays accurate for a small x.
inline Formula logOfOnePlus(Formula x) {
  Formula sum = x + 1.0;
  // The quotient undoes the rounding of the sum.
  Formula kept = sum - 1.0;
  Formula correction =
      kept.is(Comparison::Equal, x).choose(x.with(1.0), x / kept);
  return sum.is(Comparison::Equal, 1.0)
      .choose(x, sum.apply<LogOp>() * correction);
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
template <Formula (*formula)(Node &, Formula)>
mlir::LogicalResult buildFormula(Node &node) {
  return node.yield(formula(node, {node, node.input(0)}).value);
}

} // namespace nn::onnx

#endif // NN_LIB_IMPORT_ONNX_FORMULAS_H
