#ifndef NN_RUNTIME_DEVICE_DEVICE_H
#define NN_RUNTIME_DEVICE_DEVICE_H

#include "DeviceHealth.h"
#include "DeviceSession.h"
#include "Tolerances.h"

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

  /// The first opening. The tables and the settings must outlive the device.
  void open(const ModelTables &tables, uint32_t deviceIndex,
            const DeviceSettings &deviceSettings, int64_t deadline);

  /// Tries again what failed, if the time for that has come.
  void retry(int64_t deadline);
  /// Opened again if it was lost.
  std::shared_ptr<DeviceSession> session(int64_t deadline);
  /// As it is, lost or not. It may be null.
  std::shared_ptr<DeviceSession> lastSession();

private:
  Limit limitInRun(int64_t deadline);
  Limit limitOf(int64_t deadline, int64_t slack);
  /// Opens the device unless `current` is open, and prepares what is missing.
  void setUp(const Limit &limit);

  const ModelTables *model = nullptr;
  const DeviceSettings *settings = nullptr;
  uint32_t index = 0;
  ForkSafeMutex mutex;
  std::shared_ptr<DeviceSession> current;
  std::atomic<int64_t> nextRetry = never;
  int64_t retryWait = 0;
  std::atomic<int64_t> setUpTime = 0; ///< The longest that has ended.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_DEVICE_H
