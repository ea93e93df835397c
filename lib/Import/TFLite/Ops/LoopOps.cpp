// Loops. Of the values that pass through one:
// - those that the body hands on as they are stay outside, so weights are still
//   constants;
// - a list of which the body only sets one item is filled after the loop, so
//   that no iteration copies it;
// - the rest are carried.

#include "Import/TFLite/Ops/Utils/ControlFlow.h"
#include "nn/Builders/Movement.h"
#include "nn/Dialect/Utils/Constants.h"

using namespace mlir;

namespace nn::tflite {

/// Whether `next` is `list` with one row replaced, and nothing in the iteration
/// reads either.
static bool isOnlyWritten(Value list, Value next, ValueRange results) {
  auto update = next.getDefiningOp<ScatterOp>();
  auto isHarmless = [&](Operation *user) {
    return user == update || (isa<SliceOp>(user) && user->use_empty() &&
                              !llvm::is_contained(results, user->getResult(0)));
  };
  return update && update.getInput() == list && update.getAxis() == 0 &&
         !update.getCombine() && !getConstantElements(update.getIndices()) &&
         dimsOf(update.getIndices()).product() == 1 &&
         dimsOf(update.getUpdates()) ==
             Dims{1}.join(dimsOf(list).dropFront()) &&
         update.getUpdates() != list && next.use_empty() &&
         llvm::count(results, next) == 1 &&
         !llvm::is_contained(results, list) &&
         llvm::all_of(list.getUsers(), isHarmless);
}

namespace {
class Loop {
public:
  Loop(Node &node, ControlFlow &flow, int64_t condition, int64_t body)
      : node(node), flow(flow), condition(condition), body(body) {
    const SubGraph *graph = node.getFile().getGraph(body);
    Shape inputs = toList(graph ? graph->inputs() : nullptr);
    Shape outputs = toList(graph ? graph->outputs() : nullptr);
    for (size_t index : llvm::seq(node.getInputs().size()))
      if (index >= std::min(inputs.size(), outputs.size()) ||
          inputs[index] != outputs[index] ||
          graph->tensors()->Get(inputs[index])->is_variable())
        changing.push_back(index);
  }

  FailureOr<Values> build(GraphBuilder &b, ValueRange state) {
    auto attempt = [&](GraphBuilder &inner) { return buildOnce(inner, state); };
    FailureOr<Branch> loop = buildBranch(b, attempt);
    if (succeeded(loop) && !onlyWritten.empty()) {
      lists = onlyWritten;
      llvm::erase_if(changing, [&](size_t index) {
        return llvm::is_contained(lists, index);
      });
      loop = buildBranch(b, attempt);
    }
    if (failed(loop))
      return failure();
    return inlineBranch(b, std::move(*loop));
  }

private:
  FailureOr<Values> buildOnce(GraphBuilder &b, ValueRange state) {
    Values values(node.getStoredValues());
    llvm::append_range(values, state);
    FailureOr<Iteration> first = test(b, values);
    if (failed(first))
      return failure();
    FailureOr<Values> last =
        buildLoop(b, first->shouldContinue, first->carried, /*isBounded=*/false,
                  [&](GraphBuilder &inner, ValueRange carried) {
                    return buildIteration(inner, carried);
                  });
    if (failed(last))
      return failure();
    ValueRange items = ValueRange(*last).take_back(2 * lists.size());
    values = expand(ValueRange(*last).drop_back(items.size()));
    for (auto [number, index] : llvm::enumerate(lists)) {
      Value rows = removeAxis(b, items[2 * number + 1], 1);
      values[index] =
          b.make<ScatterOp>(values[index], removeAxis(b, items[2 * number], 1),
                            rows, 0, ReductionAttr());
    }
    return values;
  }

  FailureOr<Iteration> buildIteration(GraphBuilder &b, ValueRange carried) {
    Values values = expand(carried);
    FailureOr<Values> next = call(b, body, values, node.getResultCount());
    if (failed(next))
      return failure();
    FailureOr<Iteration> iteration = test(b, *next);
    if (failed(iteration))
      return failure();
    onlyWritten = llvm::filter_to_vector(changing, [&](size_t index) {
      return isOnlyWritten(values[index], (*next)[index], iteration->carried);
    });
    for (size_t index : lists) {
      auto update = (*next)[index].getDefiningOp<ScatterOp>();
      if (!update)
        return node.error() << "value " << index << " cannot be collected";
      iteration->items.append({update.getIndices(), update.getUpdates()});
    }
    return iteration;
  }

  /// `values` are all of the node's own, and then the variables'.
  FailureOr<Values> call(GraphBuilder &b, int64_t subgraph, ValueRange values,
                         int64_t results) {
    size_t own = node.getInputs().size();
    return flow.call(b, subgraph, values.take_front(own),
                     values.drop_front(own), results);
  }

  FailureOr<Iteration> test(GraphBuilder &b, ValueRange values) {
    FailureOr<Values> results = call(b, condition, values, 1);
    if (failed(results))
      return failure();
    Values kept =
        llvm::map_to_vector(changing, [&](size_t i) { return values[i]; });
    llvm::append_range(kept, llvm::drop_begin(*results));
    Value shouldContinue = toCondition(b, results->front());
    FailureOr<Values> carried = flow.leave(b, kept);
    if (failed(carried))
      return failure();
    return Iteration{shouldContinue, *carried};
  }

  Values expand(ValueRange carried) const {
    Values values(node.getStoredValues());
    for (auto [index, value] : llvm::zip(changing, carried))
      values[index] = value;
    llvm::append_range(values, carried.drop_front(changing.size()));
    return values;
  }

  Node &node;
  ControlFlow &flow;
  int64_t condition, body;
  /// Positions among the node's values.
  SmallVector<size_t> changing, lists, onlyWritten;
};
} // namespace

static LogicalResult buildWhile(Node &node) {
  auto options = node.options<WhileOptions>();
  if (std::ssize(node.getInputs()) != node.getResultCount())
    return node.error() << "it has " << node.getInputs().size()
                        << " inputs, but " << node.getResultCount()
                        << " results";
  ControlFlow flow(node);
  return flow.yield([&](GraphBuilder &b, ValueRange state) {
    return Loop(node, flow, NN_OPTION(options, cond_subgraph_index),
                NN_OPTION(options, body_subgraph_index))
        .build(b, state);
  });
}

ArrayRef<OpEntry> getLoopOps() {
  constexpr Arity any{1, Arity::kAny, Arity::kAny};
  static const OpEntry ops[] = {
      {"WHILE", any, buildWhile, "", Takes::Resources},
  };
  return ops;
}

} // namespace nn::tflite
