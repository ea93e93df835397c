#include "PlanRace.h"

#include <algorithm>
#include <mutex>
#include <tuple>

namespace nn::runtime {

/// A first run pays for page faults and for a driver's warming up.
constexpr uint32_t runsToGiveUpEarly = 2, runsToGiveUp = 4, runsToWin = 8;
constexpr double hopelessRatio = 3;
/// A step that is always checked has no unchecked run.
constexpr uint32_t mostRuns = 128;
/// What a device must gain, to be worth a plan that rounds differently.
constexpr double margin = 1.05;

void PlanRace::begin(uint32_t plans, const Records &known) {
  planCount = plans;
  all = known;
  rank();
}

/// Branches and loops make some runs cheap. The CPU's best time stands against
/// a device's median, so that such luck can only favour the CPU.
double PlanRace::judge(uint32_t plan) const {
  Record own = all[plan];
  if (!usesDevices(plan) || own.runs == 0)
    return own.hope;
  size_t count = std::min<size_t>(own.runs, own.latest.size());
  for (size_t dropped = 0; dropped < (count - 1) / 2; ++dropped)
    *std::ranges::max_element(own.latest) = 0;
  return std::ranges::max(own.latest) * margin;
}

bool PlanRace::needsTiming(uint32_t plan) const {
  const Record &own = all[plan];
  if (own.uncheckedRuns >= runsToWin || own.runs >= mostRuns)
    return false;
  double leader = INFINITY;
  for (uint32_t other = 0; other < planCount; ++other)
    if (other != plan)
      leader = std::min(leader, judge(other));
  if (own.runs >= runsToGiveUp && usesDevices(plan))
    return own.hope * margin <= leader;
  return own.runs < runsToGiveUpEarly || own.hope <= leader * hopelessRatio;
}

/// Plans that need timing come first, in turns whose order alternates. They
/// wait for one that is still being checked, so that all are timed together.
void PlanRace::rank() {
  auto keyOf = [&](uint32_t plan) {
    const Record &own = all[plan];
    uint32_t turn =
        own.runs < runsToGiveUp ? own.runs : runsToGiveUp + own.uncheckedRuns;
    return needsTiming(plan) ? std::tuple(0U, double(turn),
                                          turn % 2 ? planCount - plan : plan)
                             : std::tuple(1U, judge(plan), plan);
  };
  Ranking ranking{};
  for (uint32_t plan = 0; plan < planCount; ++plan) {
    uint32_t place = 0;
    for (uint32_t other = 0; other < planCount; ++other)
      place += keyOf(other) < keyOf(plan);
    ranking.places[place] = {uint8_t(plan), needsTiming(plan)};
  }
  current = ranking;
}

bool PlanRace::add(uint32_t plan, double time, double checkTime) {
  std::lock_guard lock(mutex);
  Record &own = all[plan];
  own.latest[own.runs++ % own.latest.size()] = time;
  own.uncheckedRuns += checkTime == 0;
  own.hope = std::min(own.hope, time - checkTime);
  rank();
  return !needsTiming(plan);
}

PlanRace::Records PlanRace::records() {
  std::lock_guard lock(mutex);
  return all;
}

} // namespace nn::runtime
