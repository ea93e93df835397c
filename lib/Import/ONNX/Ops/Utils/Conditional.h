// A choice that only a run can make, and that may decide a tensor's rank.
#ifndef NN_IMPORT_ONNX_OPS_UTILS_CONDITIONAL_H
#define NN_IMPORT_ONNX_OPS_UTILS_CONDITIONAL_H

#include "Import/ONNX/Scope.h"

namespace nn::onnx {

struct Conditional {
  /// A boolean scalar.
  mlir::Value condition;
  /// Gives the node's results, or with `includesRest` its graph's.
  llvm::function_ref<mlir::FailureOr<Operands>(GraphBuilder &, bool isTaken,
                                               bool includesRest)>
      buildBranch;
  /// For messages: what happens if the condition holds, and if it does not.
  llvm::StringRef taken, otherwise;
  /// Whether the model does not spell out the branches. They then always
  /// include the rest, and one that cannot be built is no error by itself.
  bool isImplicit = false;
};

/// Yields the node's results.
mlir::LogicalResult buildConditional(Node &node,
                                     const Conditional &conditional);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_OPS_UTILS_CONDITIONAL_H
