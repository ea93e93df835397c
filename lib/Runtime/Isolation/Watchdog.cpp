#include "Watchdog.h"

namespace nn::runtime {

bool Watchdog::goesOn(Wait &wait, const WaitBudget &budget) const {
  wait.time += slice;
  wait.mostQueued = std::max<int64_t>(wait.mostQueued, queuedWork);
  if (budget.mayCompile && wait.time < longestWait) {
    uint64_t faults = host.countPageFaults();
    if (std::exchange(wait.pageFaults, faults) != faults)
      wait.lastProgress = wait.time;
  }
  return wait.time - wait.lastProgress < budget.slack + wait.mostQueued;
}

void Watchdog::allowToFinishLate(const WaitBudget &budget, int64_t start,
                                 std::function<Delivery()> lookForReply) {
  std::lock_guard lock(mutex);
  if (late)
    return;
  late = {budget, start, now() + budget.grace, std::move(lookForReply)};
  host.stopAfter(budget.grace);
}

bool Watchdog::isFinishingLate() {
  if (host.isInherited())
    return false;
  std::lock_guard lock(mutex);
  if (!late)
    return false;
  Delivery delivery = late->lookForReply();
  if (delivery == Delivery::TimedOut && !hasPassed(late->end))
    return true;
  // The reply came at some time before now.
  if (delivery == Delivery::Done)
    *late->budget.lateTime = std::min(now(), late->end) - late->start;
  host.stop(Delivery::TimedOut);
  late.reset();
  return false;
}

} // namespace nn::runtime
