#ifndef NN_IMPORT_TFLITE_SUBGRAPHIMPORTER_H
#define NN_IMPORT_TFLITE_SUBGRAPHIMPORTER_H

#include "OpTable.h"
#include "Variables.h"

#include "Import/TFLite/Reader/TensorReader.h"
#include "nn/Builders/Complex.h"

#include "Import/Common/Module.h"
#include <set>

namespace nn::tflite {

/// What all the subgraphs of one import share.
struct ModelScope {
  ModelScope(const ModelFile &file, mlir::Block &body)
      : file(file), variables(body) {}

  const ModelFile &file;
  Variables variables;
  /// As in `ImportOptions`.
  std::function<void()> releaseFile;
  /// The subgraphs that CALL_ONCE has run.
  std::set<int64_t> initializers;
  /// Those being imported, outermost first.
  llvm::SmallVector<const SubGraph *> callStack;
  int64_t calledOperators = 0;
  /// The location and name of each op that only a driver could know.
  std::vector<std::pair<mlir::Location, std::string>> customOps;
};

/// Builds one subgraph's ops at a builder's insertion point, once.
///
/// Shapes are inferred from the arguments, as LiteRT infers them. Import goes
/// on after a node fails, so that one run lists every bad node.
class SubgraphImporter {
public:
  SubgraphImporter(ModelScope &model, const SubGraph &graph,
                   const mlir::OpBuilder &builder)
      : model(model), file(model.file), graph(graph), builder(builder),
        tensors(file, graph) {}

  /// Takes a value for each input, or null where an error was reported for it.
  /// Returns a value for each output.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  import(llvm::ArrayRef<mlir::Value> arguments);

  /// What `import` made of each node, as far as it could leave the model.
  std::vector<NodeResult> listResults();

  // For the builders of nodes.

  /// Imports another subgraph at the node's insertion point. A quantised input
  /// may be given as its stored integers.
  mlir::FailureOr<llvm::SmallVector<mlir::Value>>
  call(Node &node, int64_t subgraph, llvm::ArrayRef<mlir::Value> arguments);
  mlir::LogicalResult setVariable(Node &node, int64_t tensor,
                                  mlir::Value value);
  ModelScope &getModel() { return model; }
  const SubGraph &getGraph() const { return graph; }
  const TensorReader &getTensors() const { return tensors; }

private:
  mlir::Location getLocation(const Operator &op, int64_t position);
  mlir::LogicalResult importNode(const Operator &op, mlir::Location location);
  mlir::LogicalResult checkTypes(const Operator &op, const OpEntry &entry,
                                 mlir::Location location);
  mlir::LogicalResult defineResults(const Operator &op, Node &node);
  void addPlaceholderResults(const Operator &op, mlir::Location location);
  mlir::FailureOr<mlir::Value> getValue(int64_t tensor, mlir::Location user);

  ModelScope &model;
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

#endif // NN_IMPORT_TFLITE_SUBGRAPHIMPORTER_H
