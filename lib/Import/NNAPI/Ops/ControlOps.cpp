// Branches and loops.

#include "Import/NNAPI/OpTable.h"
#include "nn/Builders/Quantization.h"
#include "nn/Dialect/Shape/Symbols.h"

using namespace mlir;

namespace nn::nnapi {

/// Runs the subgraph of input `index`. The results are plain.
static FailureOr<Values> call(Node &node, GraphBuilder &b, size_t index,
                              ValueRange arguments) {
  FailureOr<Values> results = importGraph(
      b, node.model, *node.describeInput(index).subgraph, arguments);
  if (failed(results))
    return failure();
  for (Value &result : *results)
    result = toStorage(b, result);
  if (b.hasFailed())
    return failure();
  return results;
}

static LogicalResult yieldAll(Node &node, const FailureOr<Values> &results) {
  return failed(results) ? failure() : node.yield(*results);
}

static LogicalResult buildIf(Node &node) {
  Values arguments(node.getInputs().drop_front(3));
  // A branch that is never taken need not fit the shapes.
  if (std::optional<Dims> known = getKnownElements(node.input(0));
      known && known->isStatic())
    return yieldAll(node,
                    call(node, node, known->front() != 0 ? 1 : 2, arguments));
  auto build = [&](size_t index) {
    return buildBranch(
        node, [&](GraphBuilder &b) { return call(node, b, index, arguments); });
  };
  FailureOr<Branch> taken = build(1), otherwise = build(2);
  if (failed(taken) || failed(otherwise))
    return failure();
  return yieldAll(node, joinBranches(node, node.input(0), std::move(*taken),
                                     std::move(*otherwise)));
}

static LogicalResult buildWhile(Node &node) {
  size_t count = node.describeInput(1).subgraph->outputs.size();
  ArrayRef<Value> values = node.getInputs().drop_front(2);
  if (!node.require(!llvm::is_contained(values.take_front(count), Value()),
                    "a value that the loop changes cannot be omitted"))
    return failure();
  // The others stay outside, so weights are still constants.
  auto callWith = [&](GraphBuilder &b, size_t index, ValueRange carried) {
    Values arguments(carried);
    llvm::append_range(arguments, values.drop_front(count));
    return call(node, b, index, arguments);
  };
  Values initial =
      llvm::map_to_vector(values.take_front(count),
                          [&](Value value) { return toStorage(node, value); });
  FailureOr<Values> starts = callWith(node, 0, initial);
  if (failed(starts))
    return failure();
  auto buildIteration = [&](GraphBuilder &b,
                            ValueRange carried) -> FailureOr<Iteration> {
    FailureOr<Values> next = callWith(b, 1, carried);
    FailureOr<Values> shouldContinue =
        failed(next) ? next : callWith(b, 0, *next);
    if (failed(shouldContinue))
      return failure();
    return Iteration{shouldContinue->front(), *next};
  };
  return yieldAll(node, buildLoop(node, starts->front(), initial,
                                  /*isBounded=*/false, buildIteration));
}

ArrayRef<OpEntry> getControlOps() {
  static const OpEntry ops[] = {{ANEURALNETWORKS_IF, buildIf},
                                {ANEURALNETWORKS_WHILE, buildWhile}};
  return ops;
}

} // namespace nn::nnapi
