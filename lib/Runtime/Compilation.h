#ifndef NN_RUNTIME_COMPILATION_H
#define NN_RUNTIME_COMPILATION_H

#include "DeviceSession.h"
#include "ModelTables.h"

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

/// A model with its CPU code chosen and its devices prepared. Once finished it
/// changes only by replacing lost sessions, under a lock.
class Compilation {
public:
  nn_status load(const nn_model *source);

  nn_status checkOpen() const;
  nn_status checkFinished() const;

  // ---- While open ----

  nn_status setMode(nn_mode newMode);
  void setThreads(ThreadOptions options) { threadOptions = options; }
  nn_status disableDevice(const char *name);
  nn_status setDriver(const char *name, const nn_driver *driver);
  void disableCpuFeatures(uint64_t features) { cpuFeatures &= ~features; }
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

  /// Whether the step is for a device that is switched on.
  bool usesDevice(uint32_t step) const {
    const Step &planned = tables.steps[step];
    return planned.isForDevice() && devices[planned.device].isEnabled;
  }
  bool usesAnyDevice() const;

  /// Null if the CPU may take over after this failure of the step. Otherwise,
  /// what to add to the error, which may be empty.
  const char *whyNoFallback(uint32_t step, nn_status failure) const;

  /// The device's session, opened again if it was lost.
  std::shared_ptr<DeviceSession> session(uint32_t device) const;

private:
  enum class State { Open, Finished, Invalid };

  struct Device {
    const nn_driver *driver = nullptr;
    bool isEnabled = true;
    mutable std::mutex mutex;
    mutable std::shared_ptr<DeviceSession> session;
  };

  nn_status chooseVariant();
  nn_status prepareStep(uint32_t step) const;

  std::shared_ptr<void> library; ///< First, so that it is unloaded last.
  ModelTables tables;
  State state = State::Open;
  nn_mode mode = NN_MODE_FALLBACK;
  ThreadOptions threadOptions;
  uint64_t cpuFeatures = 0;
  std::vector<uint8_t> prepareFaultByStep, runFaultByStep;
  std::vector<Device> devices;
  const Variant *chosenVariant = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_COMPILATION_H
