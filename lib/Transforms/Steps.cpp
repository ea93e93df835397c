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
  Readiness(ArrayRef<Operation *> ops,
            std::function<void(Operation *)> announce)
      : announce(std::move(announce)) {
    for (Operation *op : ops) {
      for (Value operand : op->getOperands()) {
        if (!isComputed(operand))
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

static Ops sortDepthFirst(ArrayRef<Operation *> ops) {
  Ops stack, sorted;
  Readiness readiness(ops, [&](Operation *op) { stack.push_back(op); });
  while (!stack.empty()) {
    sorted.push_back(stack.pop_back_val());
    readiness.markComputed(sorted.back());
  }
  return sorted;
}

static SmallVector<Step> drainQueues(ArrayRef<Operation *> ops,
                                     const Placement &placement) {
  std::map<size_t, std::deque<Operation *>, std::greater<>> queues;
  Readiness readiness(ops, [&](Operation *op) {
    queues[placement.at(op).device].push_back(op);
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
  return llvm::any_of(value.getUsers(), [](Operation *user) {
    return user->hasTrait<OpTrait::IsTerminator>();
  });
}

/// Inputs are the model's inputs, then temporaries, then the model's outputs,
/// each as the step first meets them. Outputs are the model's outputs as the
/// step computes them, then temporaries as the model defines them.
static void findBoundary(Step &step) {
  DenseSet<Operation *> inside(llvm::from_range, step.ops);
  SetVector<Value> modelInputs, temporaries, modelOutputs;
  SmallVector<Value> passedOn;
  for (Operation *op : step.ops) {
    for (Value operand : op->getOperands()) {
      Operation *producer = operand.getDefiningOp();
      if (!producer)
        modelInputs.insert(operand);
      else if (isPlaced(*producer) && !inside.contains(producer))
        (isModelOutput(operand) ? modelOutputs : temporaries).insert(operand);
    }
    for (Value result : op->getResults()) {
      if (isModelOutput(result) || isa<CustomOp>(op))
        step.outputs.push_back(result);
      else if (llvm::any_of(result.getUsers(), [&](Operation *user) {
                 return !inside.contains(user);
               }))
        passedOn.push_back(result);
    }
  }
  for (const auto *group : {&modelInputs, &temporaries, &modelOutputs})
    llvm::append_range(step.inputs, *group);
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
      ops, [&](Operation *op) { return placement.at(op).device; });
  // A simple plan: one device takes the model as it is.
  if (llvm::all_equal(llvm::to_vector(devices)) && !isa<CustomOp>(ops.front()))
    return {{*devices.begin(), ops, SmallVector<Value>(graph.getArguments()),
             graph.getTerminator()->getOperands()}};

  SmallVector<Step> steps = drainQueues(sortDepthFirst(ops), placement);
  for (Step &step : steps)
    findBoundary(step);
  return steps;
}
