// Sorts the ops depth first, as Android's NNAPI runtime does, forms steps of
// them, and lists each step's tensors in Android's order. A custom op is a step
// of its own, whose outputs are all of its results. So is a branch or loop that
// the launcher steers.

#include "Steps.h"

#include "CostModel.h"
#include "Dependencies.h"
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

static Steps groupIntoSteps(Block &block, const Dependencies &dependencies,
                            const PlacedGraph &plan, const Machine &machine) {
  Ops placed = getPlacedOps(block);
  if (placed.empty())
    return {};
  CostGraph costs =
      buildCostGraph(block, plan.legality, machine, Preference::Fast);
  DenseMap<Operation *, const CostGraph::Op *> costOf;
  for (auto [op, cost] : llvm::zip(placed, costs.ops))
    costOf[op] = &cost;

  Ops ops = sortDepthFirst(placed, dependencies);
  std::vector<int> devices;
  std::vector<bool> isAlone;
  std::vector<double> times;
  for (Operation *op : ops) {
    bool isSteered = plan.placement.isSteered(op, machine);
    devices.push_back(plan.placement.devices.lookup(op));
    isAlone.push_back(isSteered || isa<CustomOp>(op));
    times.push_back(isSteered ? -1
                              : costOf[op]->getLongestTime(devices.back()));
  }
  StepFormer former(findSuccessors(ops, dependencies), std::move(isAlone));
  former.form(devices);
  WaveFormer waves(costs.getLaunches());
  waves.form(former, devices, times);
  Steps steps(waves.overlaps.size());
  for (int op : former.order) {
    Step &step = steps[former.stepOf[op]];
    step.device = devices[op];
    step.overlaps = waves.overlaps[former.stepOf[op]];
    step.ops.push_back(ops[op]);
  }
  return steps;
}

/// Of the model, or of the branch's or loop's block that computes it.
static bool isYielded(Value value) {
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
        (isYielded(operand) ? modelOutputs : temporaries).insert(operand);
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
  for (Steps &block : step.blocks)
    for (Step &inner : block)
      findOutputs(inner, inputsOfSteps);
  if (!step.blocks.empty())
    return;
  SmallVector<Value> passedOn;
  for (Operation *op : step.ops) {
    for (Value result : op->getResults()) {
      if (isYielded(result) || isa<CustomOp>(op))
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

/// They have no outputs yet. Adds what they read to `read`.
static Steps formBlock(Block &block, const Dependencies *outer,
                       const PlacedGraph &plan, const Machine &machine,
                       DenseSet<Value> &read) {
  Dependencies dependencies(block, outer);
  Steps steps = groupIntoSteps(block, dependencies, plan, machine);
  for (Step &step : steps) {
    Operation *op = step.ops.front();
    if (plan.placement.isSteered(op, machine)) {
      step.inputs = op->getOperands();
      for (Region &region : op->getRegions())
        step.blocks.push_back(
            formBlock(region.front(), &dependencies, plan, machine, read));
    } else {
      findInputs(step, dependencies);
    }
    read.insert_range(step.inputs);
  }
  read.insert_range(block.getTerminator()->getOperands());
  return steps;
}

Steps nn::formSteps(const PlacedGraph &plan, const Machine &machine) {
  Block &graph = func::FuncOp(plan.function).front();
  Ops ops = getPlacedOps(graph);
  // A simple plan: one device takes the model as it is.
  if (llvm::all_equal(llvm::make_second_range(plan.placement.devices)) &&
      !isa<CustomOp>(ops.front()))
    return {{plan.placement.devices.lookup(ops.front()), ops,
             SmallVector<Value>(graph.getArguments()),
             graph.getTerminator()->getOperands()}};

  DenseSet<Value> read;
  Steps steps = formBlock(graph, nullptr, plan, machine, read);
  for (Step &step : steps)
    findOutputs(step, read);
  return steps;
}
