#include "CostModel.h"

#include "Dependencies.h"
#include "nn/Devices/Capabilities.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Dialect/Shape/Estimate.h"

using namespace mlir;
using namespace nn;

/// So that a device's figures count even for an op that does nothing.
constexpr double kMinOpMicroseconds = 0.001;

/// Over which a loop spreads the copies of the tensors that can stay on a
/// device from one pass to the next.
constexpr double kAssumedPasses = 16;

SmallVector<Operation *> nn::getPlacedOps(Block &graph) {
  return SmallVector<Operation *>(
      llvm::make_pointer_range(llvm::make_filter_range(graph, isPlaced)));
}

static double estimateCopiedBytes(Value value, Block &graph) {
  auto loop = dyn_cast<LoopOp>(graph.getParentOp());
  bool stays =
      loop && (!value.getDefiningOp() || value.getParentBlock() != &graph ||
               llvm::is_contained(loop.getYieldedValues(loop.getBody())
                                      .take_front(graph.getNumArguments()),
                                  value));
  return estimateBytes(value) / (stays ? kAssumedPasses : 1);
}

/// An op is held back by its arithmetic or by its memory, whichever is slower.
/// A branch or loop counts as one pass through all of its blocks.
static double estimateOnCpu(Operation *placed, const CpuSpeed &cpu) {
  double microseconds = kMinOpMicroseconds;
  placed->walk([&](GraphOp op) {
    if (!isa<ReshapeOp>(op))
      microseconds +=
          std::max(op.getOperationCount() / cpu.getGops(getTypeName(op)),
                   op.getBytesMoved() / cpu.gigabytesPerSecond) /
          1e3;
  });
  return microseconds;
}

double nn::getRatio(Operation *op, const Device &device,
                    Preference preference) {
  const Performance &figures = device.performance.at(getTypeName(op).str());
  if (preference == Preference::LowPower)
    return figures.power;
  auto own = figures.opTimes.find(op->getName().getStringRef().str());
  return own == figures.opTimes.end() ? figures.time : own->second;
}

static std::vector<double> estimateOp(Operation *op, const Refusals &refusals,
                                      const Machine &machine,
                                      Preference preference) {
  double onCpu = estimateOnCpu(op, machine.cpu);
  std::vector<double> costs(refusals.size(), INFINITY);
  for (auto [index, device] : llvm::enumerate(machine.devices))
    if (refusals[index].empty())
      costs[index] = onCpu * getRatio(op, device, preference) +
                     (isa<ReshapeOp>(op) ? 0 : device.costs.opMicroseconds);
  if (refusals.back().empty())
    costs.back() = onCpu;
  return costs;
}

// The CPU does the launching and the copying, so their energy is their time.
CostGraph nn::buildCostGraph(Block &graph, const Legality &legality,
                             const Machine &machine, Preference preference) {
  CostGraph costs;
  costs.isTime = preference != Preference::LowPower;
  for (const Device &device : machine.devices)
    costs.devices.push_back({device.costs.launchMicroseconds,
                             device.costs.transferMicrosecondsPerMegabyte / 1e6,
                             device.costs.memoryMegabytes * 1e6});
  costs.devices.emplace_back();

  DenseMap<Value, int> tensors;
  auto define = [&](ValueRange values, int producer) {
    for (Value value : values) {
      tensors[value] = static_cast<int>(costs.tensors.size());
      costs.tensors.push_back({estimateCopiedBytes(value, graph), producer});
    }
  };
  define(graph.getArguments(), -1);
  for (Operation *op : getPlacedOps(graph)) {
    CostGraph::Op entry{
        estimateOp(op, legality.find(op)->second, machine, preference)};
    for (Value read : Dependencies::getReads(op)) {
      if (!tensors.contains(read) &&
          (isComputed(read) || !read.getDefiningOp()))
        define(read, -1);
      auto tensor = tensors.find(read);
      if (tensor != tensors.end())
        entry.reads.push_back(tensor->second);
      (tensor == tensors.end() ? entry.weightBytes : entry.workingBytes) +=
          estimateBytes(read);
    }
    for (Value result : op->getResults())
      entry.workingBytes += estimateBytes(result);
    define(op->getResults(), static_cast<int>(costs.ops.size()));
    costs.add(std::move(entry));
  }
  for (Value output : graph.getTerminator()->getOperands())
    if (auto tensor = tensors.find(output); tensor != tensors.end())
      costs.tensors[tensor->second].isOutput = true;
  return costs;
}
