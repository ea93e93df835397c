#include "CostGraph.h"

#include <algorithm>
#include <climits>
#include <utility>

using namespace nn;

void CostGraph::add(Op op) {
  for (int tensor : op.reads)
    tensors[tensor].readers.push_back(static_cast<int>(ops.size()));
  ops.push_back(std::move(op));
}

PlanCost PlanJudge::judge(const Plan &plan) {
  formSteps(plan);
  return charge(plan);
}

PlanCost PlanJudge::judge(const Plan &plan, std::span<const int> stepOfOp) {
  stepOf.assign(stepOfOp.begin(), stepOfOp.end());
  return charge(plan);
}

// By the rule of Steps.cpp, without the order inside a step.
void PlanJudge::formSteps(const Plan &plan) {
  if (followers.empty()) {
    followers.resize(graph.ops.size());
    for (const CostGraph::Tensor &tensor : graph.tensors)
      if (tensor.producer >= 0)
        std::ranges::copy(tensor.readers,
                          std::back_inserter(followers[tensor.producer]));
  }
  ready.resize(graph.devices.size());
  stepOf.resize(plan.size());
  missing.assign(plan.size(), 0);
  for (int op = 0; op < std::ssize(plan); ++op) {
    for (int reader : followers[op])
      ++missing[reader];
    if (missing[op] == 0)
      ready[plan[op]].push_back(op);
  }
  for (int step = 0;; ++step) {
    auto queue = std::find_if(ready.rbegin(), ready.rend(),
                              [](const auto &ops) { return !ops.empty(); });
    if (queue == ready.rend())
      return;
    while (!queue->empty()) {
      int op = queue->back();
      queue->pop_back();
      stepOf[op] = step;
      for (int reader : followers[op])
        if (--missing[reader] == 0)
          ready[plan[reader]].push_back(reader);
    }
  }
}

// As the runtime copies: through the CPU's memory, and to each device once.
void PlanJudge::chargeCopies(const CostGraph::Tensor &tensor,
                             const Plan &plan) {
  int cpu = graph.getCpu();
  int home = tensor.producer < 0 ? cpu : plan[tensor.producer];
  auto copy = [&](int device, int step) {
    steps[step].total += tensor.bytes * graph.devices[device].perByte;
    steps[step].bytesMoved += tensor.bytes;
    heldBytes[device] += tensor.bytes;
  };
  bool leaves = tensor.isOutput;
  for (int reader : tensor.readers) {
    leaves |= plan[reader] != home;
    firstReader[plan[reader]] =
        std::min(firstReader[plan[reader]], stepOf[reader]);
  }
  if (leaves && home != cpu)
    copy(home, stepOf[tensor.producer]);
  for (int reader : tensor.readers) {
    int device = plan[reader];
    int step = std::exchange(firstReader[device], INT_MAX);
    if (step != INT_MAX && device != home && device != cpu)
      copy(device, step);
  }
}

PlanCost PlanJudge::charge(const Plan &plan) {
  steps.assign(std::ranges::max(stepOf) + 1, {});
  heldBytes.assign(graph.devices.size(), 0);
  workingBytes.assign(graph.devices.size(), 0);
  firstReader.assign(graph.devices.size(), INT_MAX);
  for (size_t index = 0; index < plan.size(); ++index) {
    const CostGraph::Op &op = graph.ops[index];
    int device = plan[index];
    steps[stepOf[index]].device = device;
    steps[stepOf[index]].total += op.costs[device];
    heldBytes[device] += op.weightBytes;
    workingBytes[device] = std::max(workingBytes[device], op.workingBytes);
  }
  for (const CostGraph::Tensor &tensor : graph.tensors)
    chargeCopies(tensor, plan);

  PlanCost cost;
  for (StepCost &step : steps)
    cost.total += step.total += graph.devices[step.device].launch;
  for (size_t device = 0; device < graph.devices.size(); ++device)
    cost.excessBytes += std::max(0.0, heldBytes[device] + workingBytes[device] -
                                          graph.devices[device].memoryBytes);
  return cost;
}
