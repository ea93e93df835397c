#ifndef NN_TRANSFORMS_PARTITION_DEPENDENCIES_H
#define NN_TRANSFORMS_PARTITION_DEPENDENCIES_H

#include "nn/Dialect/Shape/Symbols.h"

namespace nn {

/// What the ops of a graph need from each other.
class Dependencies {
public:
  explicit Dependencies(mlir::Block &graph);

  /// Its operands, and what its blocks read from around them.
  static llvm::SetVector<mlir::Value> getReads(mlir::Operation *op);
  /// The tensor whose shape or element gives the symbol its value. Null for a
  /// symbol of an inner block.
  mlir::Value getSource(const Atom *symbol) const {
    return sources.lookup(symbol);
  }
  /// Null unless an element gives it.
  SizeOp getSizeOp(const Atom *symbol) const { return sizeOps.lookup(symbol); }

private:
  llvm::DenseMap<const Atom *, mlir::Value> sources;
  llvm::DenseMap<const Atom *, SizeOp> sizeOps;
};

} // namespace nn

#endif // NN_TRANSFORMS_PARTITION_DEPENDENCIES_H
