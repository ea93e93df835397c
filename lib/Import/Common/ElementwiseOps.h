// Op tables' entries for a node that is one elementwise op of the dialect.
// `Node` is deduced from the table.

#ifndef NN_IMPORT_COMMON_ELEMENTWISEOPS_H
#define NN_IMPORT_COMMON_ELEMENTWISEOPS_H

#include "NodeBuilder.h"

namespace nn {

template <typename Op, typename Node>
mlir::LogicalResult buildUnary(Node &node) {
  return node.yield(node.template make<Op>(node.input(0)));
}

// Reading an input may add ops, so these fix the order.

template <typename Op, typename Node>
mlir::LogicalResult buildBinary(Node &node) {
  mlir::Value lhs = node.input(0);
  return node.yield(node.template make<Op>(lhs, node.input(1)));
}

template <Comparison comparison, typename Node>
mlir::LogicalResult buildComparison(Node &node) {
  mlir::Value lhs = node.input(0);
  return node.yield(node.compare(lhs, comparison, node.input(1)));
}

template <Activation activation, typename Node>
mlir::LogicalResult buildActivation(Node &node) {
  return node.yield(node.activate(node.input(0), activation));
}

} // namespace nn

#endif // NN_IMPORT_COMMON_ELEMENTWISEOPS_H
