#ifndef NN_TRANSFORMS_PARTITION_DEPENDENCIES_H
#define NN_TRANSFORMS_PARTITION_DEPENDENCIES_H

#include "nn/Dialect/Shape/Symbols.h"

namespace nn {

/// What the ops of a graph need from each other.
class Dependencies {
public:
  /// `outer` is of the block around a branch's or a loop's.
  explicit Dependencies(mlir::Block &graph,
                        const Dependencies *outer = nullptr);

  /// Its operands, and what its blocks read from around them.
  static llvm::SetVector<mlir::Value> getReads(mlir::Operation *op);
  /// The tensor whose shape or element gives the symbol its value. Null for a
  /// symbol of an inner block.
  mlir::Value getSource(const Atom *symbol) const {
    return sources.lookup_or(symbol,
                             outer ? outer->getSource(symbol) : nullptr);
  }
  /// Null unless an element gives it.
  SizeOp getSizeOp(const Atom *symbol) const {
    return sizeOps.lookup_or(symbol,
                             outer ? outer->getSizeOp(symbol) : nullptr);
  }
  /// Whether the symbol has its value before `op`, which is in the graph.
  bool isKnownBefore(const Atom *symbol, mlir::Operation *op) const;

private:
  const Dependencies *outer;
  llvm::DenseMap<const Atom *, mlir::Value> sources;
  llvm::DenseMap<const Atom *, SizeOp> sizeOps;
};

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_DEPENDENCIES_H
