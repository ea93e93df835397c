// Loops that may carry sequences and optionals, as well as tensors.
#ifndef NN_LIB_IMPORT_ONNX_REPEAT_H
#define NN_LIB_IMPORT_ONNX_REPEAT_H

#include "Scope.h"

#include "nn/Builders/ControlFlow.h"

namespace nn::onnx {

/// As Iteration.
struct Pass {
  mlir::Value goesOn;
  Operands carried;
  Values items = {};
};

/// `counter` is an int64 scalar.
using PassBuilder = llvm::function_ref<mlir::FailureOr<Pass>(
    GraphBuilder &, mlir::Value counter, llvm::ArrayRef<Operand> carried)>;

/// Makes at most `limit` passes, an int64 scalar, while the condition holds.
/// Gives the last carried values, and then each item's values, stacked.
mlir::FailureOr<Operands> repeat(Node &node, mlir::Value limit,
                                 mlir::Value condition,
                                 llvm::ArrayRef<Operand> initial,
                                 PassBuilder body);

mlir::LogicalResult checkRanksAreKept(Node &node,
                                      llvm::ArrayRef<Operand> before,
                                      llvm::ArrayRef<Operand> after);

} // namespace nn::onnx

#endif // NN_LIB_IMPORT_ONNX_REPEAT_H
