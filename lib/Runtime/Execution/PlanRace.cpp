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
/// A device's times spread more than the CPU's, so its best one flatters it.
constexpr double deviceHandicap = 1.1;

Ranking Ranking::asPlanned() {
  Ranking ranking{};
  for (uint8_t plan = 0; plan < NN_MAX_PLANS; ++plan)
    ranking.places[plan].plan = plan;
  return ranking;
}

void PlanRace::begin(uint32_t plans, const Records &known) {
  planCount = plans;
  all = known;
  rank();
}

double PlanRace::weigh(uint32_t plan, double time) const {
  return plan + 1 < planCount ? time * deviceHandicap : time;
}

bool PlanRace::needsTiming(uint32_t plan) const {
  const Record &own = all[plan];
  if (own.uncheckedRuns >= runsToWin || own.runs >= mostRuns)
    return false;
  double leader = INFINITY;
  for (uint32_t other = 0; other < planCount; ++other)
    if (other != plan)
      leader = std::min(leader, weigh(other, all[other].best));
  // The CPU's plan may lose only by a distance, or in the full race.
  bool mayGiveUp = own.runs >= runsToGiveUp && plan + 1 < planCount;
  return own.runs < runsToGiveUpEarly ||
         weigh(plan, own.hope) <= leader * (mayGiveUp ? 1 : hopelessRatio);
}

/// Plans that need timing come first, in turns. They wait for one that is still
/// being checked, so that all are timed in the same minute.
void PlanRace::rank() {
  auto keyOf = [&](uint32_t plan) {
    const Record &own = all[plan];
    return needsTiming(plan)
               ? std::tuple(
                     0U,
                     double(std::min(own.runs, runsToGiveUp) +
                            own.uncheckedRuns * (own.runs >= runsToGiveUp)),
                     plan)
               : std::tuple(1U, weigh(plan, own.best), plan);
  };
  Ranking ranking{};
  for (uint8_t plan = 0; plan < planCount; ++plan) {
    uint32_t place = 0;
    for (uint32_t other = 0; other < planCount; ++other)
      place += keyOf(other) < keyOf(plan);
    ranking.places[place] = {plan, needsTiming(plan)};
  }
  current = ranking;
}

bool PlanRace::add(uint32_t plan, double time, double checkTime) {
  std::lock_guard lock(mutex);
  Record &own = all[plan];
  ++own.runs;
  own.uncheckedRuns += checkTime == 0;
  own.best = std::min(own.best, time);
  own.hope = std::min(own.hope, time - checkTime);
  rank();
  return !needsTiming(plan);
}

PlanRace::Records PlanRace::records() {
  std::lock_guard lock(mutex);
  return all;
}

} // namespace nn::runtime
