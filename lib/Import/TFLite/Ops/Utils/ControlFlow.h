// What branches and loops share. Quantised tensors cross them as their stored
// integers, and the variables that they write as further values.
#ifndef NN_IMPORT_TFLITE_OPS_UTILS_CONTROLFLOW_H
#define NN_IMPORT_TFLITE_OPS_UTILS_CONTROLFLOW_H

#include "Import/TFLite/SubgraphImporter.h"
#include "nn/Builders/ControlFlow.h"

namespace nn::tflite {

/// Builds one node's control flow. Which variables it writes shows only while
/// its subgraphs are imported, so it is built again until no new one turns up.
class ControlFlow {
public:
  explicit ControlFlow(Node &node)
      : node(node), variables(node.getImporter().getModel().variables) {}

  /// `build` takes the variables' values, and gives the node's results and then
  /// the variables' new values.
  mlir::LogicalResult
  yield(llvm::function_ref<mlir::FailureOr<Values>(GraphBuilder &,
                                                   mlir::ValueRange)>
            build);
  /// Gives the subgraph's `count` results, and then the variables' values.
  mlir::FailureOr<Values> call(GraphBuilder &b, int64_t subgraph,
                               mlir::ValueRange arguments,
                               mlir::ValueRange state, int64_t count);
  /// Makes `values` fit to leave a branch or an iteration.
  mlir::FailureOr<Values> leave(GraphBuilder &b, mlir::ValueRange values);

private:
  mlir::LogicalResult readVariables(Values &values);
  mlir::LogicalResult writeVariables(mlir::ValueRange values);

  Node &node;
  Variables &variables;
  std::map<Variables::Id, mlir::RankedTensorType> carried, written;
};

inline mlir::Value toCondition(GraphBuilder &b, mlir::Value tensor) {
  return b.convert(b.reshape(tensor, {}), b.getI1Type());
}

} // namespace nn::tflite

#endif // NN_IMPORT_TFLITE_OPS_UTILS_CONTROLFLOW_H
