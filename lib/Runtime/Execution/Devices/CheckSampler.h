#ifndef NN_RUNTIME_EXECUTION_DEVICES_CHECKSAMPLER_H
#define NN_RUNTIME_EXECUTION_DEVICES_CHECKSAMPLER_H

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace nn::runtime {

/// Chooses the runs on which a proven step is checked. Threads share it.
class CheckSampler {
public:
  /// Counts a run, and says whether it falls in this share of all runs.
  bool isInShare(double share) {
    auto run = double(runs.fetch_add(1, std::memory_order_relaxed));
    return uint64_t((run + 1) * share) != uint64_t(run * share);
  }

  /// Once unchecked runs have paid for the last check, one run gets the next.
  bool claimCheck() {
    int64_t owed = debt;
    return owed <= 0 &&
           debt.compare_exchange_strong(owed, lastCost * timeForEachCheck);
  }
  void earn(int64_t uncheckedTime) { debt -= uncheckedTime; }
  void charge(int64_t checkedTime) {
    // One stall, such as a suspension, must not end the checks for hours.
    if (int64_t last = lastCost)
      checkedTime = std::min(checkedTime, 4 * last);
    lastCost = checkedTime;
    debt = checkedTime * timeForEachCheck;
  }

private:
  /// It leaves some of 2% for the caches that a check empties.
  static constexpr int64_t timeForEachCheck = 64;

  std::atomic<uint64_t> runs = 0;
  std::atomic<int64_t> debt = 0, lastCost = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_CHECKSAMPLER_H
