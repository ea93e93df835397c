#ifndef NN_IMPORT_ONNX_SCOPE_H
#define NN_IMPORT_ONNX_SCOPE_H

#include "Node.h"

#include "Import/ONNX/Reader/TensorReader.h"

#include <variant>

namespace nn::onnx {

/// What the errors so far include, besides shapes that do not fit.
struct ErrorKinds {
  /// Something that is not supported, or is damaged.
  bool hasRefusal = false;
  /// Branches whose results cannot be joined where they end.
  bool hasConflict = false;
};

/// What all the graphs of one import share.
struct ImportState {
  ImportState(mlir::Block &body, llvm::StringRef modelPath, int64_t nodeCount)
      : body(body), tensors(modelPath), nodeBudget(100'000 + 32 * nodeCount) {}

  /// Of the model's function.
  mlir::Block &body;
  /// Of the inputs that will become states.
  llvm::ArrayRef<std::string> statePatterns;
  TensorReader tensors;
  ErrorKinds errors;
  /// Control flow builds some nodes several times, and this bounds the total.
  int64_t nodeBudget;
  bool isInLoop = false;
  /// Whether a conditional around the current node would be built again with
  /// the rest of its graph, should that node's results differ in rank from run
  /// to run.
  bool mayJoinLater = false;
  /// The dynamic sizes on which conditionals around the current node depend,
  /// and whether each is 1 here.
  llvm::SmallVector<std::pair<Dim, bool>> unitSizes;
  /// The function's last argument, once a node has drawn random numbers.
  mlir::BlockArgument runCount;
  int64_t lastSeed = 0;
};

/// One walk over a graph's nodes, and its symbol table.
class Scope {
public:
  /// Builds what follows a graph, from its outputs.
  using Continuation = llvm::function_ref<mlir::FailureOr<Operands>(
      GraphBuilder &, llvm::ArrayRef<Operand>)>;

  Scope(ImportState &state, const proto::Graph &graph)
      : state(state), graph(graph), exitGraph(graph) {}
  Scope(const Scope &parent, const proto::Graph &graph,
        Continuation continuation = {})
      : state(parent.state), graph(graph),
        exitGraph(continuation ? parent.exitGraph : graph), parent(&parent),
        continuation(continuation), depth(parent.depth + 1) {}

  /// Gives the graph's outputs, or what the continuation makes of them. It goes
  /// on after an error, to report all bad nodes. There is an argument for each
  /// input, which is null if an initialiser stands in.
  mlir::FailureOr<Operands> import(GraphBuilder &b,
                                   llvm::ArrayRef<Operand> arguments);

  /// What `import` made of a node's output. Null unless that is a tensor.
  mlir::Value findTensor(llvm::StringRef name) const;

  // For the builder of the current node

  /// Builds all that follows the node, as if it had given `results`.
  mlir::FailureOr<Operands> importRest(GraphBuilder &b,
                                       llvm::ArrayRef<Operand> results) const;
  /// Builds the node once more, and all that follows it.
  mlir::FailureOr<Operands> importAgain(GraphBuilder &b) const;
  /// The graph whose outputs those two give.
  const proto::Graph &getExitGraph() const { return exitGraph; }
  /// Says that the node has built the rest, and what came of it.
  void finish(mlir::FailureOr<Operands> outputs) {
    outcome = std::move(outputs);
  }
  ImportState &getState() const { return state; }

private:
  mlir::FailureOr<Operands> importNodes(GraphBuilder &b);
  mlir::FailureOr<Operands> importNode(const GraphBuilder &builder,
                                       const proto::Node &source);
  mlir::FailureOr<Operand> lookUp(GraphBuilder &b, llvm::StringRef name) const;
  void define(const proto::Node &node, llvm::ArrayRef<Operand> results);
  bool reportUnsupported(const proto::Node &node, mlir::MLIRContext *context);
  void reportUnsupportedInside(const proto::Node &node,
                               mlir::MLIRContext *context);

  /// The result of a node that has been reported as bad.
  struct Failed {};
  using Binding = std::variant<Failed, Operand, const proto::Tensor *,
                               const proto::SparseTensor *>;

  ImportState &state;
  const proto::Graph &graph, &exitGraph;
  const Scope *parent = nullptr;
  Continuation continuation;
  int depth = 0, position = 0;
  llvm::StringMap<Binding> names;
  std::optional<mlir::FailureOr<Operands>> outcome;
};

/// A node's subgraph, or null after an error.
const proto::Graph *getSubgraph(Node &node, llvm::StringRef name,
                                int64_t inputCount);

} // namespace nn::onnx

#endif // NN_IMPORT_ONNX_SCOPE_H
