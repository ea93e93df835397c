// Ops that run one of several subgraphs.

#include "Import/TFLite/Ops/Utils/ControlFlow.h"

using namespace mlir;

namespace nn::tflite {

namespace {
/// Runs the first subgraph whose condition holds, or else the last.
struct Choice {
  FailureOr<Values> build(GraphBuilder &b, ValueRange state, size_t first = 0) {
    auto run = [&](GraphBuilder &inner) -> FailureOr<Values> {
      FailureOr<Values> results = flow.call(inner, subgraphs[first], arguments,
                                            state, node.getResultCount());
      return failed(results) ? results : flow.leave(inner, *results);
    };
    auto goOn = [&](GraphBuilder &inner) {
      return build(inner, state, first + 1);
    };
    if (first == conditions.size())
      return run(b);
    // A branch that is never taken need not fit the shapes.
    if (std::optional<Shape> known = readIntegers(conditions[first]))
      return known->front() ? run(b) : goOn(b);
    FailureOr<Branch> taken = buildBranch(b, run);
    FailureOr<Branch> otherwise = buildBranch(b, goOn);
    if (failed(taken) || failed(otherwise))
      return failure();
    return joinBranches(b, conditions[first], std::move(*taken),
                        std::move(*otherwise));
  }

  Node &node;
  ControlFlow &flow;
  ArrayRef<Value> conditions;
  ArrayRef<int64_t> subgraphs;
  ValueRange arguments;
};
} // namespace

static LogicalResult yieldChoice(Node &node, ArrayRef<Value> conditions,
                                 ArrayRef<int64_t> subgraphs) {
  if (node.hasFailed())
    return failure();
  ControlFlow flow(node);
  Choice choice{node, flow, conditions, subgraphs,
                node.getStoredValues().drop_front()};
  return flow.yield([&](GraphBuilder &b, ValueRange state) {
    return choice.build(b, state);
  });
}

static LogicalResult buildIf(Node &node) {
  auto options = node.options<IfOptions>();
  return yieldChoice(node, toCondition(node, node.input(0)),
                     {NN_OPTION(options, then_subgraph_index),
                      NN_OPTION(options, else_subgraph_index)});
}

static LogicalResult buildCase(Node &node) {
  constexpr size_t maxBranches = 64;
  Shape subgraphs = toList(
      NN_OPTION(node.options<StablehloCaseOptions>(), branch_subgraph_indices));
  if (subgraphs.empty() || subgraphs.size() > maxBranches)
    return node.error() << "it must have from 1 to " << maxBranches
                        << " branches, not " << subgraphs.size();
  Value index = node.reshape(node.input(0), {});
  Values conditions;
  for (size_t branch : llvm::seq(subgraphs.size() - 1))
    conditions.push_back(
        node.compare(index, Comparison::Equal, node.like(index, branch)));
  return yieldChoice(node, conditions, subgraphs);
}

ArrayRef<OpEntry> getBranchOps() {
  constexpr Arity any{1, Arity::kAny, Arity::kAny};
  static const OpEntry ops[] = {
      {"IF", any, buildIf, "", Takes::Resources},
      {"STABLEHLO_CASE", any, buildCase, "", Takes::Resources},
  };
  return ops;
}

} // namespace nn::tflite
