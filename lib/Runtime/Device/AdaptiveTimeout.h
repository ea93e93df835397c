#ifndef NN_RUNTIME_DEVICE_ADAPTIVETIMEOUT_H
#define NN_RUNTIME_DEVICE_ADAPTIVETIMEOUT_H

#include "DriverConnection.h"

namespace nn::runtime {

/// What a step has taken on its isolated device, over all executions and
/// sessions, and so how long to wait for it. Only a run that ends makes the
/// wait longer: a step that hangs each time costs the same each time.
class AdaptiveTimeout {
public:
  struct Run {
    uint64_t bytes = 0; ///< Of the step's tensors.
    bool isFirstInSession = false;
    bool mayFallBack = true;
    /// Of the CPU version on these inputs, or zero.
    int64_t cpuTime = 0;
    uint32_t cpuThreads = 1;
  };

  /// Whether the device's earlier runs say what one of this size will take.
  bool covers(uint64_t bytes) const {
    return firstTime != 0 && bytes / 2 <= largestBytes;
  }
  WaitBudget budgetFor(const Run &run);
  void recordSuccess(const Run &run, const WaitBudget &budget, int64_t time);
  void recordMiss() { ++missesInARow; }

private:
  std::atomic<uint64_t> largestBytes = 0, lastBytes = 0;
  /// A session's first run, and the slowest of its recent ones.
  std::atomic<int64_t> firstTime = 0, steadyTime = 0;
  std::atomic<int64_t> lateTime = 0;
  std::atomic<uint32_t> missesInARow = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_ADAPTIVETIMEOUT_H
