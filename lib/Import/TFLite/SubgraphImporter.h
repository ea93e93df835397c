#ifndef NN_LIB_IMPORT_TFLITE_SUBGRAPHIMPORTER_H
#define NN_LIB_IMPORT_TFLITE_SUBGRAPHIMPORTER_H

#include "OpTable.h"
#include "TensorReader.h"

namespace nn::tflite {

/// Builds one subgraph's ops at a builder's insertion point, once.
///
/// Shapes are inferred from the arguments, as LiteRT infers them. Import goes
/// on after a node fails, so that one run lists every bad node.
class SubgraphImporter {
public:
  SubgraphImporter(const ModelFile &file, const SubGraph &graph,
                   const mlir::OpBuilder &builder)
      : file(file), graph(graph), builder(builder), tensors(file, graph) {}

  /// Takes a value for each input, or null where an error was reported for it.
  /// Returns a value for each output.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  import(llvm::ArrayRef<mlir::Value> arguments);

private:
  mlir::Location getLocation(const Operator &op, int64_t position);
  mlir::LogicalResult importNode(const Operator &op, mlir::Location location);
  mlir::LogicalResult checkTypes(const Operator &op, mlir::Location location);
  mlir::LogicalResult defineResults(const Operator &op, Node &node);
  void standInForResults(const Operator &op, mlir::Location location);
  mlir::FailureOr<mlir::Value> getValue(int64_t tensor, mlir::Location user);

  const ModelFile &file;
  const SubGraph &graph;
  mlir::OpBuilder builder;
  TensorReader tensors;
  /// By tensor index. A null value is one that an earlier error left unknown.
  llvm::DenseMap<int64_t, mlir::Value> values;
  /// Whether every shape so far was as the file stores it.
  bool storedShapesHold = true;
};

} // namespace nn::tflite

#endif // NN_LIB_IMPORT_TFLITE_SUBGRAPHIMPORTER_H
