#ifndef NN_IMPORT_NNAPI_NODE_H
#define NN_IMPORT_NNAPI_NODE_H

#include "Import/Common/NodeBuilder.h"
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

/// An NNAPI operation. Its operands have the types and ranks of its signature,
/// which allows none that the operation does not know, and no tensor has rank
/// 0.
///
/// What reads an input reports a bad one, and then gives a harmless value, so a
/// builder checks for failure only before it asks for the shape of something
/// that it has built. Only the first error is reported. The location has the
/// operation's name, so the message does not.
class Node : public NodeBuilder {
public:
  Node(const GraphBuilder &builder, ModelScope &model, const Graph &graph,
       const Operation &operation, llvm::ArrayRef<mlir::Value> inputs)
      : NodeBuilder(builder, "", inputs), model(model), graph(graph),
        operation(operation) {}

  ModelScope &model;
  const Graph &graph;
  const Operation &operation;

  size_t countInputs() const { return inputs.size(); }
  size_t countOutputs() const { return operation.outputs.size(); }
  const Operand &describeInput(size_t index) const {
    return graph.operands[operation.inputs[index]];
  }
  const Operand &describeOutput(size_t index) const {
    return graph.operands[operation.outputs[index]];
  }
  /// False for an input that is omitted, or left off the list.
  bool has(size_t index) const {
    return index < inputs.size() && inputs[index];
  }
  bool isFlag(size_t index) const {
    return has(index) && describeInput(index).type == ANEURALNETWORKS_BOOL;
  }
  Dims getShape(size_t index) const { return dimsOf(inputs[index]); }

  /// Quantised and float16 inputs come as float32. Null unless it `has` it.
  /// `getInputs` has them as they are stored.
  Expr input(size_t index);
  /// The same, but the stored integers of a quantised one.
  Expr rawInput(size_t index);
  /// As NHWC, from the layout that the optional input `layout` chooses.
  Expr image(size_t index, size_t layout);
  /// The reverse.
  mlir::Value toLayout(mlir::Value image, size_t layout);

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
  /// As `resolveAxisSet` gives them.
  Shape getAxes(size_t index, int64_t rank);
  /// The elements of an input of this shape, which only a run may know.
  Dims getDims(size_t index, llvm::StringRef role, const Shape &shape);

  /// Fails with `message` unless `holds`. False after any failure.
  bool require(bool holds, const llvm::Twine &message);

  /// From now on the input has this shape, unless it is omitted. What cannot be
  /// proved now is checked at run time.
  bool expectShape(size_t index, llvm::StringRef role, const Dims &shape);
};

/// Builds a graph's operations at `b`, whose location names their surroundings.
/// A null argument is an omitted one.
mlir::FailureOr<Values> importGraph(GraphBuilder &b, ModelScope &model,
                                    const Graph &graph,
                                    mlir::ValueRange arguments);

/// The elements that stand for the operand in the graph.
mlir::Type getElementType(mlir::Builder &b, const Operand &operand);
/// With `ShapedType::kDynamic` for unknown sizes. Nothing for an unknown rank.
std::optional<Shape> getDeclaredShape(const Operand &operand);

} // namespace nn::nnapi

#endif // NN_IMPORT_NNAPI_NODE_H
