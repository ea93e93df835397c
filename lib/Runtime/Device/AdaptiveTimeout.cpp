#include "AdaptiveTimeout.h"

#include <algorithm>

namespace nn::runtime {

WaitBudget AdaptiveTimeout::budgetFor(const Run &run) {
  int64_t steady = steadyTime;
  int64_t work = 4 * steady;
  if (run.isFirstInSession || steady == 0)
    work = std::max(work, 2 * firstTime);
  // Attention grows with the square of its inputs.
  double growth = std::max(
      double(run.bytes) / double(std::max<uint64_t>(largestBytes, 1)), 1.0);
  bool isCovered = covers(run.bytes);
  if (isCovered)
    work = int64_t(double(work) * growth * growth);
  else if (run.cpuTime)
    work = std::max(work, run.cpuTime * std::max(4U, 2 * run.cpuThreads));
  else
    work = int64_t(std::clamp<double>(double(work) * growth, second,
                                      std::max(work, longestWait)));

  WaitBudget budget;
  budget.work = std::max(work, 2 * lateTime);
  // Giving up early is of use only if the CPU can take over.
  budget.slack = !run.mayFallBack ? int64_t(NN_DEFAULT_ISOLATED_STEP_TIMEOUT_NS)
                 : run.isFirstInSession ? second
                                        : second / 2;
  budget.mayCompile = run.isFirstInSession || run.bytes != lastBytes;
  // A restart cures most hangs. If it did not, the device may just be slow.
  if (uint32_t misses = missesInARow) {
    int64_t wait = budget.slack + budget.work;
    budget.grace = std::min(wait << std::min(misses + 1, 6U),
                            std::max(4 * wait, longestWait));
    budget.lateTime = &lateTime;
  }
  return budget;
}

void AdaptiveTimeout::recordSuccess(const Run &run, const WaitBudget &budget,
                                    int64_t time) {
  // Any more went into compiling, or the process was suspended.
  time = std::clamp<int64_t>(time, 1, budget.slack + budget.work);
  missesInARow = 0;
  lateTime = 0;
  lastBytes = run.bytes;
  if (run.isFirstInSession) {
    firstTime = time;
    steadyTime = 0;
    largestBytes = run.bytes;
    return;
  }
  int64_t steady = steadyTime;
  if (run.bytes >= largestBytes) {
    largestBytes = run.bytes;
    steady -= steady / 16;
  } else if (steady == 0) {
    steady = firstTime;
  }
  steadyTime = std::max(steady, time);
}

} // namespace nn::runtime
