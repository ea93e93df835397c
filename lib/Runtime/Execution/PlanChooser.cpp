#include "PlanChooser.h"

namespace nn::runtime {

bool PlanChooser::isReady(const Plan &plan) {
  for (uint32_t index : plan.devices) {
    const Device &device = compilation.device(index);
    if (!device.isStarting() && !device.isExpected()) {
      if (!device.isEnabled)
        report.addAbsence(index, switchedOffText, /*isFallback=*/false);
      return false;
    }
  }
  for (uint32_t index : plan.devices) {
    // Asked first, since it may end at any moment.
    bool isStarting = compilation.device(index).isStarting();
    if (!isStarting && !compilation.device(index).isExpected())
      return false;
    lanes[index]->beginRun();
    const char *obstacle = isStarting ? "the device is being prepared"
                                      : lanes[index]->runner.findObstacle(plan);
    if (obstacle) {
      report.addAbsence(index, obstacle, /*isFallback=*/!isStarting);
      return false;
    }
  }
  return true;
}

const Plan &PlanChooser::choose(bool mayGoByTime) {
  const Entry &entry = *tensors.entry;
  PlanRaces *races = mayGoByTime && (entry.flags & NN_ENTRY_TIMED)
                         ? compilation.races()
                         : nullptr;
  terms.mayWait = !races;
  if (terms.mayWait && compilation.isStarting())
    compilation.awaitDevices();
  // A race begins once all can take part.
  bool isHeld = races && compilation.isStarting();
  race = races && !isHeld ? &races->find(tensors) : nullptr;

  std::optional<uint32_t> fixed = compilation.fixedPlan(entry);
  uint32_t lastResort = fixed.value_or(entry.planList.size() - 1);
  Ranking ranking = race ? race->ranking() : Ranking::asPlanned();
  // Even a plan that is ruled out is asked, so that the report says why.
  Ranking::Place chosen =
      *std::ranges::find_if(ranking.places, [&](Ranking::Place place) {
        return place.plan == lastResort ||
               (isReady(entry.planList[place.plan]) && !isHeld && !fixed);
      });

  const Plan &plan = entry.planList[chosen.plan];
  report.setPlan(chosen.plan, plan);
  for (uint32_t device : plan.devices)
    if (lanes[device])
      lanes[device]->beginRun();
  if (chosen.needsTiming)
    start = now();
  else
    race = nullptr;
  return plan;
}

void PlanChooser::recordTime() {
  if (!race)
    return;
  auto time = double(now() - start);
  // The runs of one race may still differ in size.
  double bytes = 1;
  for (uint32_t input = 0; input < tensors.entry->input_count; ++input)
    bytes += double(tensors.bytes(tensors.entry->first_input + input));
  if (race->add(report.plan(), time / bytes, double(report.checkTime) / bytes))
    compilation.races()->store(*race);
}

} // namespace nn::runtime
