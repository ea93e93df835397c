#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/Conditional.h"

using namespace mlir;

namespace nn::onnx {

static LogicalResult buildIf(Node &node) {
  for (StringRef name : {"then_branch", "else_branch"}) {
    const proto::Graph *graph = getSubgraph(node, name, 0);
    if (!graph)
      return failure();
    if (graph->outputs_size() != node.getResultCount())
      return node.refuse() << "has " << node.getResultCount()
                           << " outputs, but " << name << " has "
                           << graph->outputs_size();
  }
  Value condition =
      node.convert(node.reshape(node.input(0), {}), node.getI1Type());
  if (!condition)
    return failure();
  Scope &scope = node.getScope();
  auto buildRest = [&](GraphBuilder &b, ArrayRef<Operand> outputs) {
    return scope.importRest(b, outputs);
  };
  auto buildGraph = [&](GraphBuilder &b, bool isTaken, bool includesRest) {
    const proto::Graph &graph =
        node.findAttribute(isTaken ? "then_branch" : "else_branch")->graph();
    return Scope(scope, graph,
                 includesRest ? Scope::Continuation(buildRest)
                              : Scope::Continuation())
        .import(b, {});
  };
  return buildConditional(node,
                          {condition, buildGraph, "If takes its then branch",
                           "If takes its else branch"});
}

ArrayRef<OpEntry> getBranchOps() {
  static const OpEntry ops[] = {
      {"If", {1, 1, Arity::kAny}, buildIf, Floats::Stored},
  };
  return ops;
}

} // namespace nn::onnx
