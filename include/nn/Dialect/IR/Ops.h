#ifndef NN_DIALECT_IR_OPS_H
#define NN_DIALECT_IR_OPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "nn/Dialect/IR/Tensors.h"
#include "nn/Dialect/IR/Traits.h"
#include "nn/Dialect/Shape/DimUniquer.h"
#include "nn/Dialect/Shape/SizeRules.h"

#include "nn/Dialect/IR/Dialect.h.inc"
#include "nn/Dialect/IR/Enums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "nn/Dialect/IR/Attributes.h.inc"

namespace nn {

/// A model's first function has this name.
inline constexpr llvm::StringLiteral kModelFunction = "main";
/// The attribute that names an argument or result of the model.
inline constexpr llvm::StringLiteral kNameAttr = "nn.name";
/// Beside it: the name of each axis, or an empty one.
inline constexpr llvm::StringLiteral kDimNamesAttr = "nn.dim_names";
inline constexpr llvm::StringLiteral kCpuDevice = "cpu";

/// The interval that `activation` clamps to.
std::pair<float, float> getBounds(Activation activation);

/// The attributes that hold an op's sizes, which are plain ones where static.
mlir::Attribute getDimsAttr(mlir::MLIRContext *context, const Dims &dims);
mlir::Attribute getDimAttr(mlir::MLIRContext *context, Dim dim);
bool isDimAttr(mlir::Attribute attribute);
Dims getDims(mlir::Attribute attribute);

namespace detail {
mlir::LogicalResult verifyGraphOp(mlir::Operation *op);
mlir::FailureOr<Dims> inferBroadcastShape(mlir::Operation *op,
                                          SizeRules &rules);
mlir::OpFoldResult foldElementwise(mlir::Operation *op,
                                   llvm::ArrayRef<mlir::Attribute> operands);
} // namespace detail

} // namespace nn

#include "nn/Dialect/IR/Interfaces.h.inc"

#define GET_OP_CLASSES
#include "nn/Dialect/IR/Ops.h.inc"

#endif // NN_DIALECT_IR_OPS_H
