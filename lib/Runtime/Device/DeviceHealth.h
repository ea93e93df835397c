#ifndef NN_RUNTIME_DEVICE_DEVICEHEALTH_H
#define NN_RUNTIME_DEVICE_DEVICEHEALTH_H

#include "nn/Runtime/Platform/Clock.h"
#include "nn/Runtime/Platform/Fork.h"
#include "nn/Runtime/runtime.h"

#include <atomic>
#include <mutex>

namespace nn::runtime {

struct HealthPolicy {
  uint32_t failedRuns = 3; ///< In a row, before a quarantine. Zero is never.
  uint64_t firstBackOff = second, longestBackOff = 60 * second;
  nn_device_callback callback = nullptr;
  void *user = nullptr;
};

/// Keeps runs off a device that keeps failing. When the back-off has passed,
/// one run tries it: success ends the quarantine, and failure doubles the
/// back-off.
class DeviceHealth {
public:
  enum class Admission { Healthy, OnTrial, Quarantined };

  void configure(const char *deviceName, const HealthPolicy &newPolicy) {
    name = deviceName;
    policy = newPolicy;
  }

  Admission admit();
  void recordSuccess(Admission admission);
  void recordFailure(Admission admission, const char *cause);
  nn_device_health describe() const;

  std::atomic<uint64_t> restarts = 0, checks = 0, mismatches = 0;

private:
  void announce(nn_device_event_kind kind, const char *cause) const;

  const char *name = "";
  HealthPolicy policy;
  std::atomic<int64_t> nextTrial = 0; ///< Zero unless it is quarantined.
  std::atomic<uint32_t> failuresInARow = 0;
  std::atomic<uint64_t> goodRuns = 0, failedRuns = 0, skippedRuns = 0,
                        quarantines = 0;
  std::atomic<uint64_t> backOff = 0;
  ForkSafeMutex mutex; ///< For entering and leaving a quarantine.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_DEVICEHEALTH_H
