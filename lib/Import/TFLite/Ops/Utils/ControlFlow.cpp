#include "ControlFlow.h"

#include "nn/Builders/Quantization.h"
#include "nn/Dialect/Utils/Quantization.h"

using namespace mlir;

namespace nn::tflite {

static bool isResource(Value value) { return elementTypeOf(value).isIndex(); }

LogicalResult ControlFlow::yield(
    function_ref<FailureOr<Values>(GraphBuilder &, ValueRange)> build) {
  if (variables.isInitializing)
    return node.error() << "it cannot be part of what CALL_ONCE runs";
  FailureOr<Branch> attempt = failure();
  do {
    carried = written;
    Values state;
    if (failed(readVariables(state)))
      return failure();
    attempt =
        buildBranch(node, [&](GraphBuilder &b) { return build(b, state); });
  } while (succeeded(attempt) && written.size() > carried.size());
  if (failed(attempt))
    return failure();
  Values results = inlineBranch(node, std::move(*attempt));
  ArrayRef<Value> all = results;
  if (failed(writeVariables(all.take_back(carried.size()))))
    return failure();
  return node.yield(all.drop_back(carried.size()));
}

FailureOr<Values> ControlFlow::call(GraphBuilder &b, int64_t subgraph,
                                    ValueRange arguments, ValueRange state,
                                    int64_t count) {
  OpBuilder::InsertionGuard guard(node);
  node.restoreInsertionPoint(b.saveInsertionPoint());
  Variables::Snapshot before = variables.save();
  FailureOr<Values> results = failure();
  if (succeeded(writeVariables(state)))
    results = node.getImporter().call(node, subgraph, Values(arguments));
  if (succeeded(results) && failed(readVariables(*results)))
    results = failure();
  written.merge(variables.restore(before));
  if (failed(results))
    return failure();
  if (results->size() != count + state.size())
    return node.error() << "subgraph " << subgraph << " has "
                        << results->size() - state.size()
                        << " results, but must have " << count;
  return results;
}

FailureOr<Values> ControlFlow::leave(GraphBuilder &b, ValueRange values) {
  if (llvm::any_of(values, isResource))
    return node.error() << "which variable a resource stands for must not "
                           "depend on the path that is taken";
  Values plain = llvm::map_to_vector(
      values, [&](Value value) { return toStorage(b, value); });
  if (b.hasFailed())
    return failure();
  return plain;
}

LogicalResult ControlFlow::readVariables(Values &values) {
  for (auto [id, type] : carried) {
    FailureOr<Value> value = variables.read(node, id, type);
    if (failed(value))
      return failure();
    values.push_back(*value);
  }
  return success();
}

LogicalResult ControlFlow::writeVariables(ValueRange values) {
  for (auto [variable, value] : llvm::zip_equal(carried, values))
    if (failed(variables.write(node, variable.first, value)))
      return failure();
  return success();
}

} // namespace nn::tflite
