#include "Forecast.h"

using namespace mlir;
using namespace nn;

Placement nn::placeEachOp(const Offers &offers, const Machine &machine,
                          Preference preference) {
  Placement placement;
  for (const auto &[op, against] : offers) {
    // Starting from the CPU gives it the ties, and earlier devices theirs.
    size_t best = machine.devices.size();
    double bestScore = against.back().empty() ? 1 : INFINITY;
    for (auto [index, device] : llvm::enumerate(machine.devices)) {
      if (!against[index].empty())
        continue;
      const Performance &figures = device.performance.at(getTypeName(op).str());
      double score =
          preference == Preference::LowPower ? figures.power : figures.time;
      if (score < bestScore)
        std::tie(best, bestScore) = std::pair(index, score);
    }
    placement[op] = best;
  }
  return placement;
}

FailureOr<Placement> nn::placeByCost(Block &graph, const Offers &offers,
                                     const Machine &machine,
                                     Preference preference) {
  CostGraph costs = forecast(graph, offers, machine, preference);
  Plan plan = searchPlan(costs);
  if (double excess = PlanJudge(costs).judge(plan).excessBytes; excess > 0)
    return emitError(machine.devices.front().loc)
           << llvm::formatv("the ops that may not run on the CPU need {0:F3} "
                            "MB more than "
                            "their devices' memory_mb",
                            excess / 1e6)
                  .str();
  Placement placement;
  for (auto [op, device] : llvm::zip(offers.keys(), plan))
    placement[op] = device;
  return placement;
}
