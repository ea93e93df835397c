#include "Runtime/Execution/Devices/PlanRace.h"

#include <algorithm>
#include <functional>
#include <gtest/gtest.h>

namespace {

/// The plans that 200 runs take, as digits. The CPU's plan, 1, takes 100.
std::string raceAgainstTheCpu(
    const std::function<std::pair<double, double>(int)> &timeAndCheckOfRun) {
  nn::runtime::PlanRace race;
  race.begin(2, {});
  std::string plans;
  for (int deviceRuns = 0; plans.size() < 200;) {
    auto [plan, needsTiming] = race.ranking().places[0];
    auto [time, check] =
        plan == 0 ? timeAndCheckOfRun(deviceRuns++) : std::pair(100.0, 0.0);
    if (needsTiming)
      race.add(plan, time + check, check);
    plans += char('0' + plan);
  }
  return plans;
}

TEST(PlanRace, GivesUpSoonerOnASlowerDevice) {
  auto countTries = [](double time) {
    return std::ranges::count(
        raceAgainstTheCpu([&](int) { return std::pair(time, 100); }), '0');
  };
  EXPECT_EQ(countTries(1000), 2);
  EXPECT_EQ(countTries(120), 4);
  EXPECT_EQ(countTries(97), 4);
}

TEST(PlanRace, LooksPastAFirstRunAndPastChecks) {
  std::string plans = raceAgainstTheCpu([](int run) {
    return std::pair(run == 0 ? 1e6 : 80, run < 64 ? 100 : 0);
  });
  EXPECT_TRUE(plans.ends_with(std::string(110, '0'))) << plans;
}

TEST(PlanRace, IsNotWonByACheapRun) {
  std::string plans = raceAgainstTheCpu(
      [](int run) { return std::pair(run % 5 == 0 ? 1 : 500, 0); });
  EXPECT_TRUE(plans.ends_with(std::string(180, '1'))) << plans;
}

TEST(PlanRace, CountsChecksThatNeverEnd) {
  std::string plans = raceAgainstTheCpu([](int) { return std::pair(10, 100); });
  EXPECT_TRUE(plans.ends_with(std::string(60, '1'))) << plans;
}

} // namespace
