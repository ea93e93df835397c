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

std::vector<double> CostGraph::getLaunches() const {
  std::vector<double> launches(devices.size());
  std::ranges::transform(devices, launches.begin(), &Device::launch);
  return launches;
}

static Successors getReaders(const CostGraph &graph) {
  Successors readers(graph.ops.size());
  for (const CostGraph::Tensor &tensor : graph.tensors)
    if (tensor.producer >= 0)
      std::ranges::copy(tensor.readers,
                        std::back_inserter(readers[tensor.producer]));
  return readers;
}

CostEvaluator::CostEvaluator(const CostGraph &graph)
    : graph(graph), former(getReaders(graph)), waves(graph.getLaunches()),
      times(graph.ops.size()) {}

PlanCost CostEvaluator::evaluate(const Plan &plan) {
  former.form(plan);
  if (graph.isTime) {
    for (size_t op = 0; op < plan.size(); ++op)
      times[op] = graph.ops[op].getLongestTime(plan[op]);
    waves.form(former, plan, times);
  }
  return evaluate(plan, former.stepOf, waves.overlaps);
}

PlanCost CostEvaluator::evaluate(const Plan &plan,
                                 std::span<const int> stepOfOp,
                                 const std::vector<bool> &overlaps) {
  stepOf.assign(stepOfOp.begin(), stepOfOp.end());
  return sumCosts(plan, overlaps);
}

// As the runtime copies: through the CPU's memory, and to each device once.
void CostEvaluator::addCopyCosts(const CostGraph::Tensor &tensor,
                                 const Plan &plan) {
  int cpu = graph.getCpu();
  int source = tensor.producer < 0 ? cpu : plan[tensor.producer];
  auto copy = [&](int device, int step) {
    steps[step].total += tensor.bytes * graph.devices[device].perByte;
    steps[step].bytesMoved += tensor.bytes;
    heldBytes[device] += tensor.bytes;
  };
  bool leaves = tensor.isOutput;
  for (int reader : tensor.readers) {
    leaves |= plan[reader] != source;
    firstReader[plan[reader]] =
        std::min(firstReader[plan[reader]], stepOf[reader]);
  }
  if (leaves && source != cpu)
    copy(source, stepOf[tensor.producer]);
  for (int reader : tensor.readers) {
    int device = plan[reader];
    int step = std::exchange(firstReader[device], INT_MAX);
    if (step != INT_MAX && device != source && device != cpu)
      copy(device, step);
  }
}

PlanCost CostEvaluator::sumCosts(const Plan &plan,
                                 const std::vector<bool> &overlaps) {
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
    addCopyCosts(tensor, plan);

  PlanCost cost;
  double wave = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    StepCost &step = steps[index];
    step.total += graph.devices[step.device].launch;
    if (graph.isTime && overlaps[index])
      wave = std::max(wave, step.total) + kHandOffMicroseconds;
    else
      cost.total += std::exchange(wave, step.total);
  }
  cost.total += wave;
  for (size_t device = 0; device < graph.devices.size(); ++device)
    cost.excessBytes += std::max(0.0, heldBytes[device] + workingBytes[device] -
                                          graph.devices[device].memoryBytes);
  return cost;
}
