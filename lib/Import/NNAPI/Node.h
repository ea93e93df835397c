#ifndef NN_LIB_IMPORT_NNAPI_NODE_H
#define NN_LIB_IMPORT_NNAPI_NODE_H

#include "nn/Builders/ControlFlow.h"
#include "nn/Builders/Expr.h"
#include "nn/Formats/NNAPI/Graph.h"

namespace nn::nnapi {

/// What the graphs of one model share.
struct ModelScope {
  mlir::Block &body;
  /// The argument that seeds fresh random numbers, once one is wanted.
  mlir::Value entropy;
};

/// An operation as its builder sees it, and the means to build its ops.
///
/// Its operands have the types and ranks of its signature, and no tensor has
/// rank 0. What reads an input reports a bad one, and then gives a harmless
/// value, so a builder checks for failure only before it asks for the shape of
/// something that it has built.
class Node : public GraphBuilder {
public:
  Node(const GraphBuilder &builder, ModelScope &model, const Graph &graph,
       const Operation &operation, Values stored)
      : GraphBuilder(builder), model(model), graph(graph), operation(operation),
        stored(std::move(stored)) {}

  ModelScope &model;
  const Graph &graph;
  const Operation &operation;

  size_t countInputs() const { return stored.size(); }
  size_t countOutputs() const { return operation.outputs.size(); }
  const Operand &describeInput(size_t index) const {
    return graph.operands[operation.inputs[index]];
  }
  const Operand &describeOutput(size_t index) const {
    return graph.operands[operation.outputs[index]];
  }
  /// False for an input that is omitted, or left off the list.
  bool has(size_t index) const {
    return index < stored.size() && stored[index];
  }
  bool isFlag(size_t index) const {
    return has(index) && describeInput(index).type == ANEURALNETWORKS_BOOL;
  }
  Dims getShape(size_t index) const { return dimsOf(stored[index]); }
  llvm::ArrayRef<mlir::Value> getStored() const { return stored; }

  /// Quantised and float16 inputs come as float32. Null unless it `has` it.
  Expr input(size_t index);
  /// The same, but the stored integers of a quantised one.
  Expr rawInput(size_t index);
  /// As NHWC, from the layout that the optional input `layout` chooses.
  Expr image(size_t index, size_t layout);
  /// The reverse.
  mlir::Value toLayout(mlir::Value image, size_t layout);

  // In these, `role` names the input for an error message.

  /// The elements of an input that must be known now.
  Shape getInts(size_t index, llvm::StringRef role);
  int64_t getInt(size_t index, llvm::StringRef role, int64_t least = INT32_MIN,
                 int64_t most = INT32_MAX);
  float getFloat(size_t index, llvm::StringRef role);
  /// False for one that is left off the list.
  bool getFlag(size_t index);
  Activation getActivation(size_t index);
  /// A negative one counts from the end, and one that is left off is the last.
  int64_t getAxis(size_t index, int64_t rank);
  int64_t resolveAxis(int64_t axis, int64_t rank);
  /// The elements of an input of this shape, which only a run may know.
  Dims getDims(size_t index, llvm::StringRef role, const Shape &shape);

  /// Fails with `message` unless `holds`. False after any failure.
  bool require(bool holds, const llvm::Twine &message);
  // These fail at once on what can never hold, and leave the rest to each run.
  /// From now on the input has this shape, unless it is omitted.
  bool expectShape(size_t index, llvm::StringRef role, const Dims &shape);
  /// `size / divisor`, which must leave no remainder.
  Dim divide(Dim size, Dim divisor, llvm::StringRef role);

private:
  Values stored;
};

/// What a builder gives: real or stored values, for at least all outputs.
struct Results : Values {
  Results() = default;
  Results(mlir::Value only) : Values{only} {}
  Results(std::initializer_list<mlir::Value> all) : Values(all) {}
  Results(Values all) : Values(std::move(all)) {}
};

struct OpEntry {
  OperationCode code;
  Results (*build)(Node &);
};

// One family for each file.
llvm::ArrayRef<OpEntry> getArithmeticOps();
llvm::ArrayRef<OpEntry> getControlOps();
llvm::ArrayRef<OpEntry> getDetectionOps();
llvm::ArrayRef<OpEntry> getImageOps();
llvm::ArrayRef<OpEntry> getLookupOps();
llvm::ArrayRef<OpEntry> getMovementOps();
llvm::ArrayRef<OpEntry> getQuantizedLstmOps();
llvm::ArrayRef<OpEntry> getRecurrentOps();
/// An `nn.custom`, for an extension's operation.
Results buildCustom(Node &node);

/// Builds a graph's operations at `b`, whose location names their surroundings.
/// A null argument is an omitted one.
mlir::FailureOr<Values> importGraph(GraphBuilder &b, ModelScope &model,
                                    const Graph &graph,
                                    mlir::ValueRange arguments);

/// The elements that stand for the operand in the graph.
mlir::Type getElementType(mlir::Builder &b, const Operand &operand);
/// With `ShapedType::kDynamic` for unknown sizes. Nothing for an unknown rank.
std::optional<Shape> getDeclaredShape(const Operand &operand);
/// The stored integers, if `value` is quantised.
mlir::Value toPlain(GraphBuilder &b, mlir::Value value);
/// `value`, asserted to have this shape. Null after an error.
mlir::Value withShape(GraphBuilder &b, mlir::Value value, const Dims &shape,
                      const llvm::Twine &role);

/// Where the inputs of an LSTM lie, counted from its first weight.
struct LstmInputs {
  /// Each is followed by the forget, cell and output gate's.
  static constexpr size_t kWeights = 0, kRecurrent = 4, kBiases = 11;
  /// The cell gate has none.
  static constexpr size_t kPeepholes = 8;
  static constexpr size_t kProjection = 15, kProjectionBias = 16;

  /// Fails unless the optional parts are each whole or absent. `norms` is the
  /// position of the four layer-norm weights.
  static bool check(Node &node, size_t first, size_t norms);
};

} // namespace nn::nnapi

#endif // NN_LIB_IMPORT_NNAPI_NODE_H
