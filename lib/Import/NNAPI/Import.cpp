// Builds a model's graphs, one operation after another.

#include "OpTable.h"

#include "Import/Common/Module.h"
#include "nn/Dialect/Shape/Symbols.h"
#include "nn/Dialect/Utils/Quantization.h"
#include "nn/Dialect/Utils/QuantizedWeights.h"
#include "nn/Import/NNAPI.h"

using namespace mlir;

namespace nn::nnapi {

static BuildOp findBuilder(int32_t type) {
#define NN_OP_FAMILY(family)                                                   \
  for (const OpEntry &entry : get##family##Ops())                              \
    if (static_cast<int32_t>(entry.code) == type)                              \
      return entry.build;
#include "Import/NNAPI/Ops/Families.def"
#undef NN_OP_FAMILY
  return buildCustom;
}

/// Any byte but zero is true, so booleans come in as bytes.
static Type getIncomingType(Builder &b, const Operand &operand) {
  Type element = getElementType(b, operand);
  return element.isInteger(1) ? b.getIntegerType(8, /*isSigned=*/false)
                              : element;
}

/// Gives a real or a stored value the operand's type, and what it declares of
/// its shape.
static Value conform(NodeBuilder &b, Value value, const Operand &operand,
                     const Twine &role) {
  if (!value || b.hasFailed())
    return {};
  Type element = getElementType(b, operand), given = elementTypeOf(value);
  if (!operand.isQuantized())
    value = b.convert(value, element);
  else if (given.isF32())
    value = quantize(b, value, element);
  else if (given != element)
    value = reinterpretAsQuantized(b, value, element);
  if (value && operand.isTensor() && rankOf(value) == 0)
    value = b.reshape(value, {1});
  std::optional<Shape> declared = getDeclaredShape(operand);
  if (!value || !declared)
    return value;
  Dims shape = *declared;
  for (auto [size, actual] : llvm::zip(shape, dimsOf(value)))
    if (!size.isKnown())
      size = actual;
  return b.refineShape(value, role, shape);
}

static Value buildConstant(GraphBuilder &b, const Operand &operand) {
  auto type = RankedTensorType::get(*getDeclaredShape(operand),
                                    getIncomingType(b, operand));
  ArrayRef bytes(reinterpret_cast<const char *>(operand.data.data()),
                 operand.data.size());
  return b.convert(b.constant(type, bytes), getElementType(b, operand));
}

/// What the model's own check could not tell, without the real ranks.
static bool checkInputs(Node &node) {
  for (auto [index, role] : llvm::enumerate(node.operation.inputRoles)) {
    std::string name = "input " + std::to_string(index);
    if (!node.has(index)) {
      node.require(role.isOptional || role.kind == '*' || role.kind == 'M',
                   name + " is omitted, but is not optional");
      continue;
    }
    Dims shape = node.getShape(index);
    uint32_t maxRank = node.operation.maxRank;
    node.require(!role.rank || shape.size() == role.rank,
                 name + " must have rank " + Twine(role.rank) +
                     ", but its shape is " + formatList(shape));
    node.require(!maxRank || shape.size() <= maxRank,
                 name + " can have at most rank " + Twine(maxRank) +
                     ", but its shape is " + formatList(shape));
  }
  return !node.hasFailed();
}

static LogicalResult importOperation(GraphBuilder b, ModelScope &model,
                                     const Graph &graph,
                                     const Operation &operation,
                                     MutableArrayRef<Value> values) {
  Values inputs;
  for (uint32_t index : operation.inputs) {
    const Operand &operand = graph.operands[index];
    if (!values[index] && operand.lifetime == Lifetime::Constant &&
        !operand.subgraph)
      values[index] = buildConstant(b, operand);
    inputs.push_back(values[index]);
  }
  Node node(b, model, graph, operation, inputs);
  if (!checkInputs(node) || failed(findBuilder(operation.type)(node)))
    return failure();
  for (auto [position, index] : llvm::enumerate(operation.outputs))
    values[index] = conform(node, node.getResults()[position],
                            graph.operands[index], "output " + Twine(position));
  return failure(node.hasFailed());
}

FailureOr<Values> importGraph(GraphBuilder &b, ModelScope &model,
                              const Graph &graph, ValueRange arguments) {
  std::vector<Value> values(graph.operands.size());
  NodeBuilder entry(b, "");
  for (auto [position, index] : llvm::enumerate(graph.inputs))
    values[index] = conform(entry, arguments[position], graph.operands[index],
                            "input " + Twine(position) + " of the graph");
  if (entry.hasFailed())
    return failure();
  auto outer = dyn_cast<NameLoc>(b.getLoc());
  std::string prefix = outer ? outer.getName().str() + "/" : "";
  for (uint32_t number : graph.order) {
    const Operation &operation = graph.operations[number];
    Location location = NameLoc::get(
        b.getStringAttr(prefix + Twine(number) + ":" + getName(operation)));
    if (failed(importOperation({location, b}, model, graph, operation, values)))
      return failure();
  }
  return Values(llvm::map_range(graph.outputs,
                                [&](uint32_t index) { return values[index]; }));
}

static LogicalResult buildFunction(func::FuncOp function, const Graph &graph) {
  Block *body = &function.front();
  GraphBuilder b(function.getLoc(), OpBuilder::atBlockEnd(body));
  for (uint32_t index : graph.inputs) {
    const Operand &operand = graph.operands[index];
    std::optional<Shape> shape = getDeclaredShape(operand);
    if (!shape || !isWithinLimits(*shape))
      return b.fail() << "operand " << index << " is an input of the model, "
                      << (shape ? "and is too large" : "but has no rank");
    body->addArgument(getTensorType(nameUnknownDims(b.getContext(), *shape),
                                    getIncomingType(b, operand)),
                      b.getLoc());
  }
  ModelScope model{*body, {}};
  FailureOr<Values> results =
      importGraph(b, model, graph, Values(body->getArguments()));
  if (failed(results))
    return failure();
  func::ReturnOp::create(b, *results);
  function.setType(b.getFunctionType(body->getArgumentTypes(),
                                     ValueRange(*results).getTypes()));
  auto getLabel = [&](uint32_t index) {
    return b.getStringAttr("operand " + Twine(index));
  };
  for (auto [position, index] : llvm::enumerate(graph.inputs))
    function.setArgAttr(position, kNameAttr, getLabel(index));
  for (auto [position, index] : llvm::enumerate(graph.outputs))
    function.setResultAttr(position, kNameAttr, getLabel(index));
  return success();
}

} // namespace nn::nnapi

OwningOpRef<ModuleOp> nn::importNNAPI(llvm::MemoryBufferRef file,
                                      MLIRContext *context,
                                      const ImportOptions &options) {
  Location location = UnknownLoc::get(context);
  std::string error = "--input-shape, --input-value and --signature do not "
                      "apply to .nnapi, which holds what is bound";
  std::shared_ptr<const nnapi::Graph> graph;
  if (options.inputShapes.empty() && options.inputValues.empty() &&
      options.signature.empty())
    graph = nnapi::readGraph(
        std::as_bytes(std::span(file.getBufferStart(), file.getBufferSize())),
        error);
  if (!graph) {
    emitError(location, error);
    return nullptr;
  }
  return buildModule(context, [&](func::FuncOp function) {
    return nnapi::buildFunction(function, *graph);
  });
}
