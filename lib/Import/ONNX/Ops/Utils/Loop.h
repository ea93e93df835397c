// Loops that may carry sequences and optionals, as well as tensors.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_LOOP_H
#define NN_IMPORT_ONNX_OPS_UTILS_LOOP_H

#include "Import/ONNX/Scope.h"
#include "nn/Builders/ControlFlow.h"

namespace nn::onnx {

/// As Iteration.
struct OperandIteration {
  mlir::Value shouldContinue;
  Operands carried;
  Values items = {};
};

/// `counter` is an int64 scalar.
using OperandLoopBody = llvm::function_ref<mlir::FailureOr<OperandIteration>(
    GraphBuilder &, mlir::Value counter, llvm::ArrayRef<Operand> carried)>;

/// Makes at most `limit` iterations, an int64 scalar, while the condition
/// holds. Gives the last carried values, and then each item's values, stacked.
mlir::FailureOr<Operands> buildOperandLoop(Node &node, mlir::Value limit,
                                           mlir::Value condition,
                                           llvm::ArrayRef<Operand> initial,
                                           OperandLoopBody body);

mlir::LogicalResult checkRanksAreKept(Node &node,
                                      llvm::ArrayRef<Operand> before,
                                      llvm::ArrayRef<Operand> after);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_LOOP_H
