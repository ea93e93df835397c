// What a model keeps from one run to the next. Each of its last arguments that
// has an initial value is a state, and as many of its last results, in the same
// order, are the values for the next run.
#ifndef NN_DIALECT_IR_STATE_H
#define NN_DIALECT_IR_STATE_H

#include "nn/Dialect/IR/Ops.h"

namespace nn {

/// On an argument of the model: data, as an `nn.constant` of its type holds it.
inline constexpr llvm::StringLiteral kInitialValueAttr = "nn.initial_value";

/// For the model's function, or its schedule.
unsigned countStates(mlir::FunctionOpInterface model);
mlir::LogicalResult verifyStates(mlir::FunctionOpInterface model);

} // namespace nn

#endif // NN_DIALECT_IR_STATE_H
