// What a model keeps from one run to the next.
//
// The arguments and results that have the same `kStateAttr`, in any entries,
// are one state: an argument is its value before a run, and a result its value
// after. Each other argument that has an initial value is a state of its entry
// alone. Those come after the inputs, and as many of the last other results, in
// the same order, are their next values.
#ifndef NN_DIALECT_IR_STATE_H
#define NN_DIALECT_IR_STATE_H

#include "nn/Dialect/IR/Ops.h"

namespace nn {

/// On an argument of the model: data, as an `nn.constant` of its type holds it.
inline constexpr llvm::StringLiteral kInitialValueAttr = "nn.initial_value";

inline constexpr llvm::StringLiteral kStateAttr = "nn.state";
/// On each port of a state that grows along its first axis.
inline constexpr llvm::StringLiteral kGrowsAttr = "nn.grows";
/// On a result that is only what such a state gains.
inline constexpr llvm::StringLiteral kAppendsAttr = "nn.appends";
/// On a state's argument: triples of a dynamic axis, and the argument and axis
/// whose size it starts with. Its other dynamic axes start with no length.
inline constexpr llvm::StringLiteral kTiedAxesAttr = "nn.tied_axes";

/// For each argument and result, what tells its state from the others. It is
/// empty for an input or an output.
struct StateKeys {
  /// Of an entry's function, or its schedule.
  explicit StateKeys(mlir::FunctionOpInterface entry);

  llvm::SmallVector<std::string> arguments, results;
};

mlir::LogicalResult verifyStates(mlir::FunctionOpInterface entry);

} // namespace nn

#endif // NN_DIALECT_IR_STATE_H
