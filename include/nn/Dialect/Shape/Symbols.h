// Where the symbols of dynamic sizes come from, and where they are used.
#ifndef NN_DIALECT_SHAPE_SYMBOLS_H
#define NN_DIALECT_SHAPE_SYMBOLS_H

#include "nn/Dialect/IR/Ops.h"
#include "llvm/ADT/SetVector.h"

namespace nn {

using Symbols = llvm::SetVector<const Atom *>;

Dim makeSizeSymbol(mlir::MLIRContext *context);
Dim makeValueSymbol(mlir::MLIRContext *context);
/// `dims`, with a new symbol for each that is unknown.
Dims nameUnknownDims(mlir::MLIRContext *context, Dims dims);
/// Makes new symbols follow those in `root`, however it was made.
void restartSymbols(mlir::Operation *root);

/// Those that stand alone as a size, and so can get their value from it.
Symbols getBareSymbols(mlir::TypeRange tensors);
/// Those that `op` or an op inside it mentions.
Symbols getUsedSymbols(mlir::Operation *op);
/// Emits an error if an op of `body` uses a symbol that has no value there.
mlir::LogicalResult verifySymbols(mlir::Block &body);

/// The elements of an integer or boolean constant, or of an `nn.sizes`, or
/// nothing for any other tensor. It adds no op, and clamps nothing.
std::optional<Dims> getKnownElements(mlir::Value tensor);

} // namespace nn

#endif // NN_DIALECT_SHAPE_SYMBOLS_H
