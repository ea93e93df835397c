#ifndef NN_RUNTIME_ISOLATION_WATCHDOG_H
#define NN_RUNTIME_ISOLATION_WATCHDOG_H

#include "HostProcess.h"

#include <functional>

namespace nn::runtime {

/// Decides when a host has taken too long over a reply.
class Watchdog {
public:
  explicit Watchdog(HostProcess &host) : host(host) {}

  /// `receive` waits for the reply until the time that it is given.
  template <typename Receive>
  Delivery await(const Limit &limit, Receive receive) {
    if (limit.budget.slack == 0 && !limit.cancellation)
      return receive(limit.deadline);
    Wait wait;
    queuedWork += limit.budget.work;
    Delivery delivery;
    do
      delivery = receive(std::min(limit.deadline, now() + slice));
    while (delivery == Delivery::TimedOut && !hasPassed(limit.deadline) &&
           !limit.isCancelled() &&
           (limit.budget.slack == 0 || goesOn(wait, limit.budget)));
    queuedWork -= limit.budget.work;
    return limit.isCancelled() ? Delivery::Closed : delivery;
  }

  /// Lets a call that was given up on run for its budget's grace.
  /// `lookForReply` must not wait.
  void allowToFinishLate(const WaitBudget &budget, int64_t start,
                         std::function<Delivery()> lookForReply);
  /// Once that is over, it notes the call's time and stops the host.
  bool isFinishingLate();

private:
  /// Time is counted in slices, so a suspension of any length counts as one.
  static constexpr int64_t slice = 50 * millisecond;

  struct Wait {
    int64_t time = 0, lastProgress = 0, mostQueued = 0;
    uint64_t pageFaults = 0;
  };
  struct LateCall {
    WaitBudget budget;
    int64_t start, end;
    std::function<Delivery()> lookForReply;
  };

  bool goesOn(Wait &wait, const WaitBudget &budget) const;

  HostProcess &host;
  /// Of all calls in progress, since a device may take them in turn.
  std::atomic<int64_t> queuedWork = 0;
  std::mutex mutex;
  std::optional<LateCall> late;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_WATCHDOG_H
