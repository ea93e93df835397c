// The `custom<Dims>` and `custom<Dim>` directives of the ops' formats.
#ifndef NN_DIALECT_SHAPE_DIMSYNTAX_H
#define NN_DIALECT_SHAPE_DIMSYNTAX_H

#include "nn/Dialect/IR/Ops.h"

namespace nn {

mlir::ParseResult parseDims(mlir::AsmParser &parser, mlir::Attribute &dims);
void printDims(mlir::AsmPrinter &printer, mlir::Operation *,
               mlir::Attribute dims);
mlir::ParseResult parseDim(mlir::AsmParser &parser, mlir::Attribute &dim);
void printDim(mlir::AsmPrinter &printer, mlir::Operation *,
              mlir::Attribute dim);

} // namespace nn

#endif // NN_DIALECT_SHAPE_DIMSYNTAX_H
