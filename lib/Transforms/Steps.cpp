// Forms steps in the order that Android's NNAPI runtime does:
//
// 1. Sort the ops depth first, with a stack of those that are ready.
// 2. Keep a queue of ready ops for each device, filled in that order.
// 3. Drain the last device's queue that has any into one step, and repeat. The
//    CPU is last, so its work comes early and the devices' steps grow large.
//
// A custom op is a step of its own, whose outputs are all of its results.

#include "Partitioning.h"

#include <deque>

using namespace mlir;
using namespace nn;

using Ops = SmallVector<Operation *>;

/// Announces each op once all that it reads has been computed.
namespace {
class Readiness {
public:
  Readiness(ArrayRef<Operation *> ops, const Dependencies &dependencies,
            std::function<void(Operation *)> announce)
      : announce(std::move(announce)) {
    for (Operation *op : ops) {
      SetVector<Value> needed = Dependencies::getReads(op);
      for (const Atom *symbol : getUsedSymbols(op))
        if (Value source = dependencies.getSource(symbol))
          needed.insert(source);
      for (Value operand : needed) {
        if (!isComputed(operand) || operand.getDefiningOp() == op)
          continue;
        ++missing[op];
        readers[operand].push_back(op);
      }
      if (!missing.contains(op))
        this->announce(op);
    }
  }

  void markComputed(Operation *op) {
    for (Value result : op->getResults())
      for (Operation *reader : readers.lookup(result))
        if (--missing[reader] == 0)
          announce(reader);
  }

private:
  std::function<void(Operation *)> announce;
  DenseMap<Operation *, int> missing;
  DenseMap<Value, Ops> readers;
};
} // namespace

static Ops sortDepthFirst(ArrayRef<Operation *> ops,
                          const Dependencies &dependencies) {
  Ops stack, sorted;
  Readiness readiness(ops, dependencies,
                      [&](Operation *op) { stack.push_back(op); });
  while (!stack.empty()) {
    sorted.push_back(stack.pop_back_val());
    readiness.markComputed(sorted.back());
  }
  return sorted;
}

static SmallVector<Step> drainQueues(ArrayRef<Operation *> ops,
                                     const Dependencies &dependencies,
                                     const Placement &placement) {
  std::map<size_t, std::deque<Operation *>, std::greater<>> queues;
  Readiness readiness(ops, dependencies, [&](Operation *op) {
    queues[placement.at(op)].push_back(op);
  });
  SmallVector<Step> steps;
  while (!queues.empty()) {
    auto current = queues.begin();
    auto &[device, queue] = *current;
    Step &step = steps.emplace_back();
    step.device = device;
    // A device takes either custom ops or others, never both.
    do {
      step.ops.push_back(queue.front());
      queue.pop_front();
      readiness.markComputed(step.ops.back());
    } while (!queue.empty() && !isa<CustomOp>(queue.front()));
    if (queue.empty())
      queues.erase(current);
  }
  return steps;
}

static bool isModelOutput(Value value) {
  return llvm::is_contained(value.getUsers(),
                            value.getParentBlock()->getTerminator());
}

/// They are the model's inputs, then temporaries, then the model's outputs,
/// each as the step first meets them. Last come those that only give it a size.
static void findInputs(Step &step, const Dependencies &dependencies) {
  DenseSet<Operation *> inside(llvm::from_range, step.ops);
  auto isOutside = [&](Value value) {
    Operation *producer = value.getDefiningOp();
    return !producer || (isPlaced(*producer) && !inside.contains(producer));
  };
  SetVector<Value> inputs, temporaries, modelOutputs;
  Symbols symbols;
  for (Operation *op : step.ops) {
    symbols.insert_range(getUsedSymbols(op));
    for (Value operand : Dependencies::getReads(op)) {
      if (!operand.getDefiningOp())
        inputs.insert(operand);
      else if (isOutside(operand))
        (isModelOutput(operand) ? modelOutputs : temporaries).insert(operand);
    }
  }
  inputs.insert_range(temporaries);
  inputs.insert_range(modelOutputs);

  // The list grows with the symbols in the added inputs' own shapes.
  for (size_t i = 0; i < symbols.size(); ++i) {
    Value source = dependencies.getSource(symbols[i]);
    if (!source || !isOutside(source) ||
        getBareSymbols(ValueRange(inputs.getArrayRef())).contains(symbols[i]))
      continue;
    inputs.insert(source);
    for (Dim size : dimsOf(source))
      size.forEachSymbol([&](const Atom *symbol) { symbols.insert(symbol); });
  }
  step.inputs = inputs.takeVector();
}

/// They are the model's outputs as the step computes them, and then temporaries
/// as the model defines them.
static void findOutputs(Step &step, const DenseSet<Value> &inputsOfSteps) {
  SmallVector<Value> passedOn;
  for (Operation *op : step.ops) {
    for (Value result : op->getResults()) {
      if (isModelOutput(result) || isa<CustomOp>(op))
        step.outputs.push_back(result);
      else if (inputsOfSteps.contains(result))
        passedOn.push_back(result);
    }
  }
  llvm::sort(passedOn, [](Value a, Value b) {
    auto first = cast<OpResult>(a), second = cast<OpResult>(b);
    return first.getOwner() == second.getOwner()
               ? first.getResultNumber() < second.getResultNumber()
               : first.getOwner()->isBeforeInBlock(second.getOwner());
  });
  step.outputs.append(passedOn);
}

SmallVector<Step> nn::formSteps(Block &graph, const Placement &placement) {
  Ops ops(llvm::make_pointer_range(llvm::make_filter_range(graph, isPlaced)));
  auto devices =
      llvm::map_range(ops, [&](Operation *op) { return placement.at(op); });
  // A simple plan: one device takes the model as it is.
  if (llvm::all_equal(llvm::to_vector(devices)) && !isa<CustomOp>(ops.front()))
    return {{*devices.begin(), ops, SmallVector<Value>(graph.getArguments()),
             graph.getTerminator()->getOperands()}};

  Dependencies dependencies(graph);
  SmallVector<Step> steps =
      drainQueues(sortDepthFirst(ops, dependencies), dependencies, placement);
  DenseSet<Value> inputs;
  for (Step &step : steps) {
    findInputs(step, dependencies);
    inputs.insert_range(step.inputs);
  }
  for (Step &step : steps)
    findOutputs(step, inputs);
  return steps;
}
