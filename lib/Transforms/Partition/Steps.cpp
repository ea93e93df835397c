// Sorts the ops depth first, as Android's NNAPI runtime does, forms steps of
// them, and lists each step's tensors in Android's order. A custom op is a step
// of its own, whose outputs are all of its results.

#include "Steps.h"

#include "Dependencies.h"
#include "Transforms/Partition/Search/StepFormer.h"
#include "nn/Dialect/IR/Schedule.h"

using namespace mlir;
using namespace nn;

using Ops = SmallVector<Operation *>;

/// By the ops' positions in the list.
static Successors findSuccessors(ArrayRef<Operation *> ops,
                                 const Dependencies &dependencies) {
  DenseMap<Value, SmallVector<int>> readers;
  for (auto [index, op] : llvm::enumerate(ops)) {
    SetVector<Value> needed = Dependencies::getReads(op);
    for (const Atom *symbol : getUsedSymbols(op))
      if (Value source = dependencies.getSource(symbol))
        needed.insert(source);
    for (Value value : needed)
      if (value.getDefiningOp() != op)
        readers[value].push_back(index);
  }
  Successors successors(ops.size());
  for (auto [op, own] : llvm::zip(ops, successors))
    for (Value result : op->getResults())
      llvm::append_range(own, readers[result]);
  return successors;
}

static Ops sortDepthFirst(ArrayRef<Operation *> ops,
                          const Dependencies &dependencies) {
  Successors successors = findSuccessors(ops, dependencies);
  std::vector<int> missing = countPredecessors(successors);
  auto stack = llvm::filter_to_vector(llvm::seq<int>(ops.size()),
                                      [&](int op) { return missing[op] == 0; });
  Ops sorted;
  while (!stack.empty()) {
    int op = stack.pop_back_val();
    sorted.push_back(ops[op]);
    for (int successor : successors[op])
      if (--missing[successor] == 0)
        stack.push_back(successor);
  }
  return sorted;
}

static SmallVector<Step> groupIntoSteps(ArrayRef<Operation *> ops,
                                        const Dependencies &dependencies,
                                        const Placement &placement) {
  std::vector<int> devices;
  // A device takes either custom ops or others, so none follows a custom op.
  std::vector<bool> isCustom;
  for (Operation *op : ops) {
    devices.push_back(placement.devices.lookup(op));
    isCustom.push_back(isa<CustomOp>(op));
  }
  StepFormer former(findSuccessors(ops, dependencies), std::move(isCustom));
  former.form(devices);
  SmallVector<Step> steps(std::ranges::max(former.stepOf) + 1);
  for (int op : former.order) {
    Step &step = steps[former.stepOf[op]];
    step.device = devices[op];
    step.ops.push_back(ops[op]);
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
  auto devices = llvm::map_range(
      ops, [&](Operation *op) { return placement.devices.lookup(op); });
  // A simple plan: one device takes the model as it is.
  if (llvm::all_equal(llvm::to_vector(devices)) && !isa<CustomOp>(ops.front()))
    return {{*devices.begin(), ops, SmallVector<Value>(graph.getArguments()),
             graph.getTerminator()->getOperands()}};

  Dependencies dependencies(graph);
  SmallVector<Step> steps = groupIntoSteps(sortDepthFirst(ops, dependencies),
                                           dependencies, placement);
  DenseSet<Value> inputs;
  for (Step &step : steps) {
    findInputs(step, dependencies);
    inputs.insert_range(step.inputs);
  }
  for (Step &step : steps)
    findOutputs(step, inputs);
  return steps;
}
