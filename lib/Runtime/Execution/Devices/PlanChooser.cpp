#include "PlanChooser.h"

namespace nn::runtime {

bool PlanChooser::findStarting(const Entry &entry) {
  bool isAny = false;
  for (const Plan &plan : entry.planList)
    for (uint32_t index : plan.devices) {
      Device &device = compilation.device(index);
      if (terms.mayWait && device.isStarting())
        device.start(/*mayWait=*/true);
      isStarting[index] = device.isStarting();
      isAny |= isStarting[index];
    }
  return isAny;
}

bool PlanChooser::isReady(const Plan &plan) {
  for (uint32_t index : plan.devices) {
    const Device &device = compilation.device(index);
    if (!isStarting[index] && !device.isExpected()) {
      if (!device.isEnabled)
        report.addAbsence(index, switchedOffText, /*isFallback=*/false);
      return false;
    }
  }
  for (uint32_t index : plan.devices) {
    lanes[index]->beginRun();
    const char *obstacle = isStarting[index]
                               ? "the device is being prepared"
                               : lanes[index]->runner.findObstacle(plan);
    if (obstacle) {
      report.addAbsence(index, obstacle, /*isFallback=*/!isStarting[index]);
      return false;
    }
  }
  return true;
}

uint32_t PlanChooser::choose(bool mayGoByTime) {
  const Entry &entry = *tensors.entry;
  PlanRaces *races = mayGoByTime && (entry.flags & NN_ENTRY_TIMED)
                         ? compilation.races()
                         : nullptr;
  terms.mayWait = !races;
  // A race begins once all can take part.
  bool isHeld = findStarting(entry);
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

  for (uint32_t device : entry.planList[chosen.plan].devices)
    if (lanes[device])
      lanes[device]->beginRun();
  if (chosen.needsTiming)
    start = now();
  else
    race = nullptr;
  return chosen.plan;
}

void PlanChooser::recordTime(nn_status outcome) {
  PlanRace *timed = std::exchange(race, nullptr);
  if (!timed || (outcome != NN_OK && outcome != NN_DEADLINE_MISSED))
    return;
  // A device's failure may pass, and is a matter for its quarantine.
  for (uint32_t device : tensors.plan->devices)
    if (lanes[device] && lanes[device]->runner.hasFailed())
      return;
  auto time = double(now() - start);
  // The runs of one race may still differ in size.
  double bytes = 1;
  for (uint32_t input = 0; input < tensors.entry->input_count; ++input)
    bytes += double(tensors.bytes(tensors.entry->first_input + input));
  compilation.races()->add(*timed, report.plan(), time / bytes,
                           double(report.checkTime) / bytes);
}

} // namespace nn::runtime
