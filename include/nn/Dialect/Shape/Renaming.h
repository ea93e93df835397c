// Gives the symbols of dynamic sizes other names.
#ifndef NN_DIALECT_SHAPE_RENAMING_H
#define NN_DIALECT_SHAPE_RENAMING_H

#include "mlir/IR/Operation.h"
#include "nn/Dialect/Shape/Dim.h"

namespace nn {

/// It must have each symbol that is used, and keep them apart.
using Renaming = llvm::DenseMap<const Atom *, const Atom *>;

Dim renameSymbols(Dim size, const Renaming &names);
/// In the types and attributes of `op`, and of all inside it.
void renameSymbols(mlir::Operation *op, const Renaming &names);

} // namespace nn

#endif // NN_DIALECT_SHAPE_RENAMING_H
