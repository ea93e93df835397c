#ifndef NN_RUNTIME_EXECUTION_DEVICES_PLANRACE_H
#define NN_RUNTIME_EXECUTION_DEVICES_PLANRACE_H

#include "nn/Runtime/Platform/Fork.h"
#include "nn/Runtime/model_abi.h"

#include <array>
#include <cmath>

namespace nn::runtime {

/// The order in which a run tries an entry's plans.
struct alignas(NN_MAX_PLANS) Ranking {
  struct Place {
    uint8_t plan : 7;
    uint8_t needsTiming : 1;
  };

  /// The compiler's.
  static Ranking asPlanned() {
    Ranking ranking{};
    for (uint8_t plan = 0; plan < NN_MAX_PLANS; ++plan)
      ranking.places[plan].plan = plan;
    return ranking;
  }

  std::array<Place, NN_MAX_PLANS> places;
};

/// Finds the fastest of an entry's plans, from real runs. The plans take turns
/// until each has been timed often enough, or has no hope. Threads share it.
class PlanRace {
public:
  struct Record {
    uint32_t runs = 0, uncheckedRuns = 0;
    /// Its best time, without the result checks that a device's first runs
    /// have.
    double hope = INFINITY;
    std::array<double, 8> latest{};
  };
  using Records = std::array<Record, NN_MAX_PLANS>;

  void begin(uint32_t plans, const Records &known);
  Ranking ranking() const { return current; }
  /// Whether that was the plan's last run to be timed.
  bool add(uint32_t plan, double time, double checkTime);
  Records records();

private:
  bool usesDevices(uint32_t plan) const { return plan + 1 < planCount; }
  double judge(uint32_t plan) const;
  bool needsTiming(uint32_t plan) const;
  void rank();

  uint32_t planCount = 0;
  ForkSafeMutex mutex;
  Records all;
  std::atomic<Ranking> current;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_PLANRACE_H
