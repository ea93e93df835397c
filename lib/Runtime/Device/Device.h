#ifndef NN_RUNTIME_DEVICE_DEVICE_H
#define NN_RUNTIME_DEVICE_DEVICE_H

#include "DeviceHealth.h"
#include "DeviceSession.h"
#include "Tolerances.h"
#include "Worker.h"

namespace nn::runtime {

/// One of a compilation's devices. It keeps a session open for the executions:
/// it replaces a lost one, and tries again what could not be opened or
/// prepared.
class Device {
public:
  DriverSource driver;
  Tolerances tolerances;
  DeviceHealth health;
  bool isEnabled = true;
  /// The CPU could not take its place, so it gets all the time that it needs.
  bool isRequired = false;

  /// An optional device that is tried first. If that is there, this is not.
  Device *earlier = nullptr;

  /// The tables and the settings must outlive the device.
  void configure(const ModelTables &tables, uint32_t deviceIndex,
                 const DeviceSettings &deviceSettings);
  /// Here and below, a caller that may not wait leaves the work to the device's
  /// own thread.
  void start(bool mayWait);
  /// Until `start` has opened the device, or has failed to.
  void awaitOpening(int64_t deadline);
  void await() { worker.await(); }

  bool isStarting() const { return isEnabled && !hasStarted; }
  /// Whether a run that does without it has fallen back.
  bool isExpected() const { return isEnabled && (!isOptional() || wasFound); }
  bool isOptional() const {
    return model->devices[index].flags & NN_DEVICE_OPTIONAL;
  }

  /// Tries again what failed, if the time for that has come.
  void retry(int64_t deadline, bool mayWait);
  /// Opened again if it was lost. Until then it is the lost one, or null.
  std::shared_ptr<DeviceSession> session(int64_t deadline, bool mayWait);
  /// As it is, lost or not. It may be null.
  std::shared_ptr<DeviceSession> lastSession();

private:
  template <void (Device::*job)(int64_t)>
  void perform(int64_t deadline, bool mayWait);
  void setUpFirst(int64_t deadline);
  void setUpMissing(int64_t deadline);
  void restart(int64_t deadline);
  bool needsRestart();

  Limit limitInRun(int64_t deadline);
  Limit limitOf(int64_t deadline, int64_t slack);
  /// Opens the device unless `current` is open, and prepares what is missing.
  void setUp(const Limit &limit);
  void publish(std::shared_ptr<DeviceSession> session);
  void endOpening();

  const ModelTables *model = nullptr;
  const DeviceSettings *settings = nullptr;
  uint32_t index = 0;
  ForkSafeMutex setUpMutex;
  ForkSafeMutex mutex; ///< For `current`, which runs read during a set-up.
  std::shared_ptr<DeviceSession> current;
  std::atomic<int64_t> nextRetry = never;
  int64_t retryWait = 0;
  std::atomic<int64_t> setUpTime = 0; ///< The longest that has ended.
  Futex isOpening = true;
  std::atomic<bool> hasStarted = false, wasFound = false;
  /// This or an earlier optional device has all of its steps prepared.
  bool isServed = false;
  Worker worker; ///< Last, so that it ends first.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_DEVICE_H
