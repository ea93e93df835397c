// Builds branches and loops. What passes through them has plain element types.
#ifndef NN_BUILDERS_CONTROLFLOW_H
#define NN_BUILDERS_CONTROLFLOW_H

#include "nn/Dialect/Utils/GraphBuilder.h"

namespace nn {

using Values = llvm::SmallVector<mlir::Value>;

/// Ops that are not yet part of the graph, and go when this does.
struct Branch {
  std::unique_ptr<mlir::Block> block;
  Values results;
};

/// `build` gets a builder of its own, so its failure does not make `b` fail.
mlir::FailureOr<Branch>
buildBranch(GraphBuilder &b,
            llvm::function_ref<mlir::FailureOr<Values>(GraphBuilder &)> build);
/// Makes the branch run unconditionally.
Values inlineBranch(GraphBuilder &b, Branch branch);
/// The branches' results must agree in element types and ranks.
mlir::FailureOr<Values> joinBranches(GraphBuilder &b, mlir::Value condition,
                                     Branch taken, Branch otherwise);

/// What one iteration of a loop gives.
struct Iteration {
  mlir::Value shouldContinue;
  Values carried;
  /// Each is collected from all iterations.
  Values items = {};
};

using LoopBody = llvm::function_ref<mlir::FailureOr<Iteration>(
    GraphBuilder &, mlir::ValueRange carried)>;

/// Gives the last carried values, and then each item's values, stacked. `body`
/// is built again, and the earlier ops dropped, whenever a carried size turns
/// out to change. A bounded loop is one that is sure to end.
mlir::FailureOr<Values> buildLoop(GraphBuilder &b, mlir::Value condition,
                                  mlir::ValueRange initial, bool isBounded,
                                  LoopBody body);

/// The same for `count` iterations. The body leaves `shouldContinue` null.
mlir::FailureOr<Values> buildCountedLoop(
    GraphBuilder &b, Dim count, mlir::ValueRange initial,
    llvm::function_ref<mlir::FailureOr<Iteration>(GraphBuilder &, Dim iteration,
                                                  mlir::ValueRange carried)>
        body);

} // namespace nn

#endif // NN_BUILDERS_CONTROLFLOW_H
