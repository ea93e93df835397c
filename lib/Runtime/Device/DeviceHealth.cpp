#include "DeviceHealth.h"

#include "Runtime/Support/Error.h"

#include <algorithm>
#include <cstdio>

namespace nn::runtime {

DeviceHealth::Admission DeviceHealth::admit() {
  int64_t due = nextTrial;
  if (due == 0)
    return Admission::Healthy;
  // Moving the time on keeps other runs off the device during the trial.
  if (hasPassed(due) &&
      nextTrial.compare_exchange_strong(due, deadlineAfter(backOff)))
    return Admission::OnTrial;
  ++skippedRuns;
  return Admission::Quarantined;
}

void DeviceHealth::recordSuccess(Admission admission) {
  ++goodRuns;
  if (failuresInARow != 0)
    failuresInARow = 0;
  if (admission != Admission::OnTrial)
    return;
  std::unique_lock lock(mutex);
  bool wasQuarantined = nextTrial.exchange(0) != 0;
  lock.unlock();
  if (wasQuarantined)
    announce(NN_DEVICE_EVENT_RECOVERED, "");
}

void DeviceHealth::recordFailure(Admission admission, const char *cause) {
  ++failedRuns;
  std::unique_lock lock(mutex);
  bool keepsFailing =
      ++failuresInARow >= policy.failedRuns && policy.failedRuns > 0;
  // A run that began before the quarantine says nothing new.
  bool isQuarantined = nextTrial != 0;
  bool begins = isQuarantined ? admission == Admission::OnTrial : keepsFailing;
  if (begins) {
    backOff = isQuarantined
                  ? backOff + std::min<uint64_t>(
                                  backOff, policy.longestBackOff - backOff)
                  : policy.firstBackOff;
    nextTrial = deadlineAfter(backOff);
    ++quarantines;
  }
  lock.unlock();
  announce(NN_DEVICE_EVENT_FAILED, cause);
  if (begins)
    announce(NN_DEVICE_EVENT_QUARANTINED, cause);
}

void DeviceHealth::announce(nn_device_event_kind kind,
                            const char *cause) const {
  if (!policy.callback)
    return;
  // The callback may make calls of its own, and the run may be about to return
  // an error.
  char runError[errorCapacity];
  std::snprintf(runError, sizeof runError, "%s", nn_last_error());
  nn_device_event event{sizeof event, kind, name, cause};
  policy.callback(policy.user, &event);
  fail(NN_OK, "%s", runError);
}

nn_device_health DeviceHealth::describe() const {
  bool isQuarantined = nextTrial != 0;
  return {.struct_size = sizeof(nn_device_health),
          .is_quarantined = isQuarantined,
          .good_runs = goodRuns,
          .failed_runs = failedRuns,
          .skipped_runs = skippedRuns,
          .quarantines = quarantines,
          .back_off_ns = isQuarantined ? backOff.load() : 0,
          .restarts = restarts,
          .checks = checks,
          .mismatches = mismatches};
}

} // namespace nn::runtime
