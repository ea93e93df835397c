#ifndef NN_CODEGEN_COMMON_LINALG_PROCEDURE_H
#define NN_CODEGEN_COMMON_LINALG_PROCEDURE_H

#include "Lowering.h"

namespace nn {

/// An `nn.procedure`. The builder inserts into its body while this lives.
class Procedure {
public:
  using Value = mlir::Value;
  using Values = llvm::SmallVector<Value>;

  Procedure(LinalgBuilder &b, mlir::RankedTensorType type, Value initial = {});
  Value getResult() { return op; }

  // On the result's memory.
  Value load(mlir::ValueRange position);
  void store(Value value, mlir::ValueRange position);

  /// Compares as unsigned, so a negative index is below no size.
  Value isBelow(Value index, Value size);
  void when(Value condition, llvm::function_ref<void()> body);
  void forEach(Value begin, Value end, llvm::function_ref<void(Value)> body);
  /// In row-major order.
  void forEachPosition(const Dims &shape,
                       llvm::function_ref<void(mlir::ValueRange)> body);
  /// Replaces the values by `step` of them for as long as `goesOn` of them.
  Values repeat(mlir::ValueRange initial,
                llvm::function_ref<Value(mlir::ValueRange)> goesOn,
                llvm::function_ref<Values(mlir::ValueRange)> step);

  LinalgBuilder &b;

private:
  ProcedureOp op;
  mlir::OpBuilder::InsertionGuard guard;
};

} // namespace nn

#endif // NN_CODEGEN_COMMON_LINALG_PROCEDURE_H
