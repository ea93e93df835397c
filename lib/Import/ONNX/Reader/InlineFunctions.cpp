#include "Normalize.h"
#include "Versions.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

#include <map>

using namespace mlir;
using google::protobuf::RepeatedPtrField;

namespace nn::onnx {

using Nodes = RepeatedPtrField<proto::Node>;
using Opsets = RepeatedPtrField<proto::Opset>;

// A few functions that each call the next twice would otherwise fill the
// memory.
constexpr int64_t kMaxInlinedBytes = int64_t{1} << 31;
constexpr int64_t kMaxInlinedNodes = 1 << 20;
constexpr int kMaxDepth = 100;

static StringRef normalizeDomain(StringRef domain) {
  return domain == "ai.onnx" ? "" : domain;
}

static std::optional<int64_t> findVersion(const Opsets &opsets,
                                          StringRef domain) {
  for (const proto::Opset &opset : llvm::reverse(opsets))
    if (normalizeDomain(opset.domain()) == domain)
      return opset.version();
  return std::nullopt;
}

static std::string getLabel(const proto::Node &node) {
  if (!node.name().empty())
    return node.name();
  auto output = llvm::find_if(
      node.outputs(), [](const std::string &name) { return !name.empty(); });
  return output == node.outputs().end() ? node.op_type()
                                        : node.op_type() + " -> " + *output;
}

namespace {
/// Turns a copy of a function's nodes into those of one call.
class Call {
public:
  Call(const proto::Node &caller, const proto::Function &function,
       int64_t number)
      : caller(caller), function(function),
        prefix(function.name() + "#" + std::to_string(number) + "/") {
    for (auto [index, name] : llvm::enumerate(function.inputs()))
      if (std::cmp_greater_equal(index, caller.inputs_size()) ||
          caller.inputs(index).empty())
        omitted.insert(name);
    known.insert_range(function.parameters());
    for (const proto::Attribute &attribute : function.defaults())
      known.insert(attribute.name());
  }

  Nodes expand() {
    Nodes nodes = function.nodes();
    adapt(nodes);
    auto link = [&](const std::string &from, const std::string &to) {
      proto::Node &node = *nodes.Add();
      node.set_name(caller.name());
      node.set_op_type("Identity");
      node.add_inputs(from);
      node.add_outputs(to);
    };
    for (auto [actual, formal] : llvm::zip(caller.inputs(), function.inputs()))
      if (!actual.empty())
        link(actual, prefix + formal);
    for (auto [actual, formal] :
         llvm::zip(caller.outputs(), function.outputs()))
      if (!actual.empty())
        link(prefix + formal, actual);
    return nodes;
  }

  /// After `expand`: whether the function declares it or refers to it.
  bool takesAttribute(StringRef name) const { return known.contains(name); }

private:
  void rename(std::string &name) const {
    name = name.empty() || omitted.contains(name) ? "" : prefix + name;
  }

  void adapt(proto::Graph &graph) {
    for (auto *ports : {graph.mutable_inputs(), graph.mutable_outputs()})
      for (proto::Port &port : *ports)
        rename(*port.mutable_name());
    for (proto::Tensor &tensor : *graph.mutable_initializers())
      rename(*tensor.mutable_name());
    for (proto::SparseTensor &tensor : *graph.mutable_sparse_initializers())
      rename(*tensor.mutable_values()->mutable_name());
    adapt(*graph.mutable_nodes());
  }

  void adapt(Nodes &nodes) {
    for (proto::Node &node : nodes) {
      node.set_name(caller.name() + "/" + getLabel(node));
      for (auto *names : {node.mutable_inputs(), node.mutable_outputs()})
        for (std::string &name : *names)
          rename(name);
      RepeatedPtrField<proto::Attribute> attributes;
      attributes.Swap(node.mutable_attributes());
      for (proto::Attribute &attribute : attributes) {
        if (!attribute.reference().empty()) {
          addResolved(attribute, node);
          continue;
        }
        if (attribute.has_graph())
          adapt(*attribute.mutable_graph());
        *node.add_attributes() = std::move(attribute);
      }
    }
  }

  /// One that neither the caller nor a default gives is left out.
  void addResolved(const proto::Attribute &attribute, proto::Node &node) {
    known.insert(attribute.reference());
    for (const auto *list : {&caller.attributes(), &function.defaults()}) {
      for (const proto::Attribute &given : *list) {
        if (given.name() == attribute.reference()) {
          (*node.add_attributes() = given).set_name(attribute.name());
          return;
        }
      }
    }
  }

  const proto::Node &caller;
  const proto::Function &function;
  std::string prefix;
  llvm::StringSet<> omitted, known;
};

class Inliner {
public:
  Inliner(const proto::Model &model, MLIRContext *context)
      : model(model), context(context) {
    for (const proto::Function &function : model.functions())
      functions[{normalizeDomain(function.domain()), function.name(),
                 function.overload()}] = &function;
  }

  LogicalResult rewrite(proto::Graph &graph, int depth) {
    Nodes nodes;
    nodes.Swap(graph.mutable_nodes());
    return append(nodes, graph, depth);
  }

private:
  LogicalResult append(Nodes &nodes, proto::Graph &graph, int depth) {
    for (proto::Node &node : nodes) {
      node.set_name(getLabel(node));
      node.set_domain(normalizeDomain(node.domain()).str());
      if (depth > kMaxDepth)
        return emitError(UnknownLoc::get(context))
               << "functions and subgraphs are nested more than " << kMaxDepth
               << " deep";
      auto callee =
          functions.find({node.domain(), node.op_type(), node.overload()});
      if (failed(callee == functions.end()
                     ? keep(node, graph, depth)
                     : inlineCall(node, *callee->second, graph, depth)))
        return failure();
    }
    return success();
  }

  LogicalResult keep(proto::Node &node, proto::Graph &graph, int depth) {
    std::optional<int64_t> version;
    if (!callers.empty())
      version = findVersion(callers.back()->opsets(), node.domain());
    if (!version)
      version = findVersion(model.opsets(), node.domain());
    node.set_opset(version.value_or(0));
    if (failed(checkOpset(node, locate(node, context))))
      return failure();
    for (proto::Attribute &attribute : *node.mutable_attributes())
      if (attribute.has_graph() &&
          failed(rewrite(*attribute.mutable_graph(), depth + 1)))
        return failure();
    *graph.add_nodes() = std::move(node);
    return success();
  }

  LogicalResult inlineCall(const proto::Node &node,
                           const proto::Function &function, proto::Graph &graph,
                           int depth) {
    auto diagnose = [&] {
      return emitError(locate(node, context))
             << "the function '" << function.name() << "' ";
    };
    if (llvm::is_contained(callers, &function))
      return diagnose() << "calls itself, which ONNX does not allow";
    if (node.inputs_size() > function.inputs_size() ||
        node.outputs_size() > function.outputs_size())
      return diagnose() << "has " << function.inputs_size() << " inputs and "
                        << function.outputs_size()
                        << " outputs, but the node has " << node.inputs_size()
                        << " and " << node.outputs_size();
    Call call(node, function, calls++);
    Nodes body = call.expand();
    for (const proto::Attribute &attribute : node.attributes())
      if (!call.takesAttribute(attribute.name()))
        return diagnose() << "has no attribute '" << attribute.name() << "'";
    inlinedNodes += body.size();
    for (const proto::Node &member : body)
      inlinedBytes += member.ByteSizeLong();
    if (inlinedNodes > kMaxInlinedNodes || inlinedBytes > kMaxInlinedBytes)
      return diagnose()
             << "makes the model too large when calls are written out";
    callers.push_back(&function);
    LogicalResult result = append(body, graph, depth + 1);
    callers.pop_back();
    return result;
  }

  const proto::Model &model;
  MLIRContext *context;
  /// By domain, name and overload.
  std::map<std::tuple<StringRef, StringRef, StringRef>, const proto::Function *>
      functions;
  SmallVector<const proto::Function *> callers;
  int64_t calls = 0, inlinedNodes = 0, inlinedBytes = 0;
};
} // namespace

LogicalResult inlineFunctions(proto::Model &model, MLIRContext *context) {
  return Inliner(model, context).rewrite(*model.mutable_graph(), 0);
}

} // namespace nn::onnx
