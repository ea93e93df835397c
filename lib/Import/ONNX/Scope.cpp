#include "Scope.h"

#include "HalfSums.h"

#include "OpTable.h"

#include "Import/ONNX/Reader/Normalize.h"

using namespace mlir;

namespace nn::onnx {

/// Far below what would overflow the stack.
constexpr int kMaxScopeDepth = 256;

static LogicalResult checkArity(Node &node, ArrayRef<Operand> operands,
                                const OpEntry &entry) {
  // Exporters may list inputs that are left out, even past the last.
  while (std::ssize(operands) > entry.arity.maxInputs &&
         isAbsent(operands.back()))
    operands = operands.drop_back();
  if (failed(entry.arity.checkInputs(
          llvm::map_to_vector(operands, std::not_fn(isAbsent)),
          [&] { return node.refuse(); })))
    return failure();
  if (node.getResultCount() > entry.arity.results)
    return node.refuse() << "has " << node.getResultCount()
                         << " outputs, but gives at most "
                         << entry.arity.results;
  for (auto [index, operand] : llvm::enumerate(operands))
    if (!operand.tensor && !isAbsent(operand) && !entry.takesSequences)
      return node.refuse() << "input " << index << " must be a tensor";
  return success();
}

/// Before opset 7, operands did not broadcast as in NumPy. The other ops of
/// that time mean what they do now, or have a form that their builder refuses.
static bool broadcastsTheOldWay(const proto::Node &node) {
  auto has = [&](StringRef name) {
    return llvm::any_of(node.attributes(), [&](const proto::Attribute &given) {
      return given.name() == name;
    });
  };
  return node.opset() < 7 &&
         (node.op_type() == "PRelu" || (has("broadcast") && has("axis")));
}

bool Scope::reportUnsupported(const proto::Node &node, MLIRContext *context) {
  bool isOwn = node.domain().empty();
  auto diagnose = [&] {
    state.errors.hasRefusal = true;
    return emitError(locate(node, context))
           << node.domain() << (isOwn ? "" : ".") << node.op_type();
  };
  if (!findOp(node.domain(), node.op_type()))
    diagnose() << " is not supported"
               << explainMissingOp(node.domain(), node.op_type());
  else if (isOwn && node.opset() < 1)
    diagnose() << " has no version, since the model imports no opset for it";
  else if (isOwn && broadcastsTheOldWay(node))
    diagnose() << " of opset " << node.opset() << " is not supported ("
               << "7 and later are); raise the model's opset with "
               << "onnx.version_converter";
  else
    return false;
  return true;
}

void Scope::reportUnsupportedInside(const proto::Node &node,
                                    MLIRContext *context) {
  for (const proto::Attribute &attribute : node.attributes())
    for (const proto::Node &member : attribute.graph().nodes())
      if (!reportUnsupported(member, context))
        reportUnsupportedInside(member, context);
}

FailureOr<Operand> Scope::lookUp(GraphBuilder &b, StringRef name) const {
  for (const Scope *scope = this; scope; scope = scope->parent) {
    auto found = scope->names.find(name);
    if (found == scope->names.end())
      continue;
    const Binding &binding = found->second;
    if (std::holds_alternative<Failed>(binding))
      return failure();
    if (const auto *operand = std::get_if<Operand>(&binding))
      return *operand;
    const auto *dense = std::get_if<const proto::Tensor *>(&binding);
    Operand constant =
        dense ? state.tensors.read(b, **dense)
              : state.tensors.read(
                    b, *std::get<const proto::SparseTensor *>(binding));
    if (constant.tensor)
      return constant;
    state.errors.hasRefusal = true;
    return failure();
  }
  state.errors.hasRefusal = true;
  return b.fail() << "the model reads '" << name
                  << "', which is no input, initialiser or node's output";
}

Value Scope::findTensor(StringRef name) const {
  auto found = names.find(name);
  const auto *operand =
      found == names.end() ? nullptr : std::get_if<Operand>(&found->second);
  return operand ? operand->tensor : Value();
}

void Scope::define(const proto::Node &node, ArrayRef<Operand> results) {
  for (auto [index, name] : llvm::enumerate(node.outputs()))
    if (!name.empty())
      names[name] =
          index < results.size() ? Binding(results[index]) : Binding(Failed());
}

FailureOr<Operands> Scope::importNode(const GraphBuilder &builder,
                                      const proto::Node &source) {
  GraphBuilder b = builder;
  b.setLoc(locate(source, b.getContext()));
  if (reportUnsupported(source, b.getContext()))
    return failure();
  Operands operands;
  for (const std::string &name : source.inputs()) {
    FailureOr<Operand> operand = name.empty() ? Operand() : lookUp(b, name);
    if (failed(operand)) {
      reportUnsupportedInside(source, b.getContext());
      return failure();
    }
    operands.push_back(*operand);
  }
  bool carriesSums = widenSums(b, source, operands);
  Node node(b, *this, source, operands);
  if (--state.nodeBudget < 0 || depth > kMaxScopeDepth) {
    state.nodeBudget = -1;
    return node.refuse() << "the model's control flow needs too many copies of "
                            "its nodes; fix the sizes that it branches on with "
                            "--input-shape";
  }
  const OpEntry &entry = *findOp(source.domain(), source.op_type());
  if (failed(checkArity(node, operands, entry)))
    return failure();
  if (entry.floats != Floats::Stored)
    node.widenHalves();
  // Hints to the runtimes of that time.
  if (source.domain().empty() && source.opset() < 7)
    node.ignore({"broadcast", "consumed_inputs", "is_test", "output_sequence"});
  if (failed(entry.build(node)) || node.hasFailed())
    return failure();
  if (failed(node.checkAllRead())) {
    state.errors.hasRefusal = true;
    return failure();
  }
  Operands results = node.collectResults();
  if (carriesSums && !results.empty() && results.front().tensor)
    results.front() = narrowSums(node, results.front().tensor);
  for (size_t index : llvm::seq<size_t>(outcome ? 0 : node.getResultCount()))
    if (node.wants(index) &&
        (index >= results.size() || isAbsent(results[index])))
      return node.refuse() << "cannot give output " << index;
  return results;
}

FailureOr<Operands> Scope::importNodes(GraphBuilder &b) {
  bool isWhole = true;
  for (; position < graph.nodes_size(); ++position) {
    if (state.nodeBudget < 0)
      return failure();
    const proto::Node &node = graph.nodes(position);
    FailureOr<Operands> results = importNode(b, node);
    if (outcome)
      return isWhole ? *outcome : FailureOr<Operands>();
    isWhole &= succeeded(results);
    define(node, results.value_or(Operands()));
  }
  Operands outputs;
  for (const proto::Port &port : graph.outputs()) {
    FailureOr<Operand> output = lookUp(b, port.name());
    if (failed(output))
      return failure();
    outputs.push_back(*output);
  }
  if (!isWhole)
    return failure();
  return continuation ? continuation(b, outputs) : outputs;
}

FailureOr<Operands> Scope::import(GraphBuilder &b,
                                  ArrayRef<Operand> arguments) {
  for (const proto::Tensor &tensor : graph.initializers())
    names[tensor.name()] = &tensor;
  for (const proto::SparseTensor &tensor : graph.sparse_initializers())
    names[tensor.values().name()] = &tensor;
  for (auto [port, argument] : llvm::zip(graph.inputs(), arguments)) {
    if (isAbsent(argument))
      names.try_emplace(port.name(), Failed());
    else
      names[port.name()] = argument;
  }
  return importNodes(b);
}

FailureOr<Operands> Scope::importRest(GraphBuilder &b,
                                      ArrayRef<Operand> results) const {
  Scope rest(*this, graph, continuation);
  rest.define(graph.nodes(position), results);
  rest.position = position + 1;
  return rest.importNodes(b);
}

FailureOr<Operands> Scope::importAgain(GraphBuilder &b) const {
  Scope rest(*this, graph, continuation);
  rest.position = position;
  return rest.importNodes(b);
}

const proto::Graph *getSubgraph(Node &node, StringRef name,
                                int64_t inputCount) {
  const proto::Attribute *attribute = node.findAttribute(name);
  if (!attribute || !attribute->has_graph()) {
    node.refuse() << "needs the graph '" << name << "'";
    return nullptr;
  }
  // Old files list a graph's initialisers after its inputs.
  const proto::Graph &graph = attribute->graph();
  auto isInitialized = [&](const proto::Port &port) {
    return llvm::any_of(graph.initializers(), [&](const proto::Tensor &tensor) {
      return tensor.name() == port.name();
    });
  };
  if (graph.inputs_size() >= inputCount &&
      llvm::all_of(llvm::drop_begin(graph.inputs(), inputCount), isInitialized))
    return &graph;
  node.refuse() << "the graph '" << name << "' has " << graph.inputs_size()
                << " inputs, but is given " << inputCount;
  return nullptr;
}

} // namespace nn::onnx
