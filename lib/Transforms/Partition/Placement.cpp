#include "Placement.h"

#include "CostModel.h"
#include "nn/Devices/Capabilities.h"
#include "nn/Support/Diagnostics.h"

using namespace mlir;
using namespace nn;

LogicalResult Placement::verify(const Legality &legality,
                                const Machine &machine) const {
  for (const auto &[op, refusals] : legality) {
    const auto *entry = devices.find(op);
    if (entry == devices.end() || entry->second >= refusals.size())
      return op->emitOpError("is placed on no device");
    if (const std::string &refusal = refusals[entry->second]; !refusal.empty())
      return op->emitOpError()
             << "is placed on " << machine.getName(entry->second) << ", which "
             << refusal;
  }
  for (Operation *op : devices.keys())
    if (!legality.contains(op))
      return op->emitOpError("is placed, but is not an op to place");
  return success();
}

void Placement::print(raw_ostream &os, const Machine &machine) const {
  for (auto [op, device] : devices)
    os << op->getName() << " of " << toOneLine(describeNode(op->getLoc()))
       << " on " << machine.getName(device) << "\n";
}

bool Placement::isSteered(Operation *op, const Machine &machine) const {
  size_t cpu = machine.devices.size();
  return isa<ControlFlowOp>(op) &&
         op->walk([&](Operation *inner) {
             return !devices.contains(inner) || devices.lookup(inner) == cpu
                        ? WalkResult::advance()
                        : WalkResult::interrupt();
           }).wasInterrupted();
}

Placement nn::placeEachOp(const Legality &legality, const Machine &machine,
                          Preference preference) {
  Placement placement;
  for (const auto &[op, refusals] : legality) {
    // Starting from the CPU gives it the ties, and earlier devices theirs.
    size_t best = machine.devices.size();
    double bestScore = refusals.back().empty() ? 1 : INFINITY;
    for (auto [index, device] : llvm::enumerate(machine.devices)) {
      if (!refusals[index].empty())
        continue;
      const Performance &figures = device.performance.at(getTypeName(op).str());
      double score =
          preference == Preference::LowPower ? figures.power : figures.time;
      if (score < bestScore)
        std::tie(best, bestScore) = std::pair(index, score);
    }
    placement.devices[op] = best;
  }
  return placement;
}

/// Each block is a search of its own, in the memory that earlier ones leave.
FailureOr<Placement> nn::placeByCost(Block &graph, const Legality &legality,
                                     const Machine &machine,
                                     Preference preference) {
  Placement placement;
  for (Operation *op : legality.keys())
    placement.devices[op] = machine.devices.size();
  std::vector<double> heldBytes(machine.devices.size() + 1);
  SmallVector<Block *> blocks{&graph};
  graph.walk<WalkOrder::PreOrder>([&](Block *inner) {
    if (inner != &graph)
      blocks.push_back(inner);
  });
  for (Block *block : blocks) {
    CostGraph costs = buildCostGraph(*block, legality, machine, preference);
    if (costs.ops.empty())
      continue;
    for (auto [device, held] : llvm::zip(costs.devices, heldBytes))
      device.memoryBytes -= held;
    Plan plan = searchPlan(costs);
    if (double excess = CostEvaluator(costs).evaluate(plan).excessBytes;
        excess > 0)
      return emitError(machine.devices.front().loc)
             << llvm::formatv("the ops that may not run on the CPU need {0:F3} "
                              "MB more than their devices' memory_mb",
                              excess / 1e6)
                    .str();
    for (auto [op, cost, device] :
         llvm::zip(getPlacedOps(*block), costs.ops, plan)) {
      placement.devices[op] = device;
      heldBytes[device] += cost.weightBytes;
    }
  }
  return placement;
}
