#ifndef NN_RUNTIME_COMPILATION_H
#define NN_RUNTIME_COMPILATION_H

#include "DeviceHealth.h"
#include "DeviceSession.h"
#include "ModelTables.h"
#include "Tolerances.h"

#include <memory>
#include <mutex>

namespace nn::runtime {

struct ThreadOptions {
  uint32_t count = 0; ///< Zero for the pool's size, until `finish`.
  nn_parallel_for parallelFor = nullptr;
  void *user = nullptr;
};

/// Sets `fault` in `faults`, which has an nn_fault for each step, for one
/// device step or for NN_ALL_DEVICE_STEPS.
nn_status setFault(const ModelTables &model, nn_fault fault, uint32_t step,
                   std::span<uint8_t> faults);

/// Refuses a fault that would take the application down with its driver.
nn_status checkSurvivable(nn_fault fault, const DeviceSettings &settings);

/// A model with its CPU code chosen and its devices prepared. Once finished it
/// changes only by replacing lost sessions, under a lock.
class Compilation {
public:
  nn_status load(const nn_model *source);

  nn_status checkOpen() const;
  nn_status checkFinished() const;

  // ---- While open ----

  nn_status setMode(nn_mode newMode);
  nn_status setWeightsFile(const char *path);
  void setThreads(ThreadOptions options) { threadOptions = options; }
  nn_status disableDevice(const char *name);
  nn_status keepOnlyDevices(std::span<const char *const> names);
  nn_status setDriver(const char *name, const nn_driver *driver);
  void setDriverLibrary(const char *name, const char *path);
  DeviceSettings &settings() { return deviceSettings; }
  HealthPolicy &healthPolicy() { return policy; }
  void setStepTimeout(uint64_t nanoseconds) { stepTimeout = nanoseconds; }
  void setTimeout(uint64_t nanoseconds) { finishTimeout = nanoseconds; }
  void setCheckedShare(double share) { shareToCheck = share; }
  nn_status injectFault(nn_fault fault, uint32_t step);
  nn_status finish();

  // ---- Once finished ----

  const ModelTables &model() const { return tables; }
  const Variant &variant() const { return *chosenVariant; }
  const Region &region(uint32_t step) const {
    return chosenVariant->regionList[step];
  }
  const ThreadOptions &threads() const { return threadOptions; }
  const std::vector<uint8_t> &runFaults() const { return runFaultByStep; }
  const DeviceSettings &settings() const { return deviceSettings; }
  /// Nothing if results are not checked.
  std::optional<double> checkedShare() const { return shareToCheck; }
  /// Counts a run of the step over all executions, and says whether it falls in
  /// the checked share.
  bool isSampled(uint32_t step) const;
  const Tolerances &tolerances(uint32_t device) const {
    return devices[device].tolerances;
  }
  DeviceHealth &health(uint32_t device) const { return devices[device].health; }
  nn_status findDevice(const char *name, uint32_t &index) const;

  /// Whether the step is for a device that is switched on.
  bool usesDevice(uint32_t step) const {
    const Step &planned = tables.steps[step];
    return planned.isForDevice() && devices[planned.device].isEnabled;
  }
  bool usesAnyDevice() const;

  /// Null if the CPU may take over after this failure of the step. Otherwise,
  /// what to add to the error, which may be empty.
  const char *whyNoFallback(uint32_t step, nn_status failure) const;

  /// The device's session, opened again if it was lost. That ends by
  /// `deadline`, unless the CPU could not take the device's place.
  std::shared_ptr<DeviceSession> session(uint32_t device,
                                         int64_t deadline) const;
  /// The session as it is, lost or not.
  std::shared_ptr<DeviceSession> lastSession(uint32_t device) const;

private:
  enum class State { Open, Finished, Invalid };

  struct Device {
    DriverSource driver;
    Tolerances tolerances;
    mutable DeviceHealth health;
    bool isEnabled = true;
    bool isIndispensable = false;
    mutable std::mutex mutex;
    mutable std::shared_ptr<DeviceSession> session;
  };

  nn_status chooseVariant();
  nn_status configureDevices();
  void openSession(uint32_t device, int64_t deadline) const;
  nn_status prepareStep(uint32_t step, int64_t deadline) const;

  std::shared_ptr<void> library; ///< First, so that it is unloaded last.
  std::shared_ptr<const void> separateWeights;
  ModelTables tables;
  State state = State::Open;
  nn_mode mode = NN_MODE_FALLBACK;
  ThreadOptions threadOptions;
  DeviceSettings deviceSettings;
  HealthPolicy policy;
  std::optional<uint64_t> stepTimeout;
  uint64_t finishTimeout = 0;
  std::optional<double> shareToCheck;
  mutable std::vector<std::atomic<uint64_t>> runsByStep;
  std::vector<uint8_t> runFaultByStep;
  std::vector<Device> devices;
  const Variant *chosenVariant = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_COMPILATION_H
