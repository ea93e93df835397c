#ifndef NN_RUNTIME_EXECUTION_COMPILATION_H
#define NN_RUNTIME_EXECUTION_COMPILATION_H

#include "CheckSampler.h"
#include "PlanRaces.h"
#include "Runtime/Device/AdaptiveTimeout.h"
#include "Runtime/Device/Device.h"
#include "Runtime/Model/ModelTables.h"

#include <memory>

namespace nn::runtime {

/// What a model that is not linked into the program brings with it.
struct ModelOrigin {
  std::shared_ptr<void> library; ///< Keeps the model loaded.
  std::shared_ptr<const void> separateWeights;
  /// For devices whose driver the model only names. It may give null.
  const nn_driver *(*findDriver)(const char *name) = nullptr;
};

struct ThreadOptions {
  uint32_t count = 0; ///< Zero for the pool's size, until `finish`.
  nn_parallel_for parallelFor = nullptr;
  void *user = nullptr;
};

/// Sets `fault` in `faults`, which has an nn_fault for each step, for one
/// device step of `entry`'s first plan or for NN_ALL_DEVICE_STEPS.
nn_status setFault(const ModelTables &model, const Entry &entry, nn_fault fault,
                   uint32_t step, std::span<uint8_t> faults);

struct CheckOptions {
  bool areOn = true;
  /// Of a proven step's runs. Without one, a check's cost sets the sample.
  std::optional<double> share;
};

/// What is known of a device step, over all executions and sessions.
struct StepRecord {
  AdaptiveTimeout adaptive;
  CheckSampler sampler;
  std::atomic<bool> wasWrong = false;
  /// Checks that could not tell. After too many, matches would be luck.
  std::atomic<uint64_t> inconclusiveChecks = 0;
  static constexpr uint64_t tooManyInconclusive = 8;
};

/// A model with its CPU code chosen and its devices prepared. Once finished it
/// changes only in its devices and its steps' records, which threads may share.
class Compilation {
public:
  ~Compilation();

  nn_status load(const nn_model *source, ModelOrigin origin);

  nn_status checkOpen() const;
  nn_status checkFinished() const;

  // ---- While open ----

  nn_status setMode(nn_mode newMode);
  nn_status setWeightsFile(const char *path);
  void setThreads(ThreadOptions options) { threadOptions = options; }
  nn_status disableDevice(const char *name);
  nn_status keepOnlyDevices(std::span<const char *const> names);
  void setDriver(const char *name, const nn_driver *driver);
  void setDriverLibrary(const char *name, const std::string &path);
  void setIsolating(bool value) { isIsolating = value; }
  void fixPlans() { arePlansFixed = true; }
  DeviceSettings &settings() { return deviceSettings; }
  HealthPolicy &healthPolicy() { return policy; }
  CheckOptions &checks() { return checkOptions; }
  nn_status injectFault(nn_fault fault, uint32_t step);
  nn_status finish();

  // ---- Once finished ----

  const ModelTables &model() const { return tables; }
  const CpuVariant &variant() const { return *chosenVariant; }
  const Region &region(uint32_t step) const {
    return chosenVariant->regionList[step];
  }
  const ThreadOptions &threads() const { return threadOptions; }
  const std::vector<uint8_t> &runFaults() const { return runFaultByStep; }
  const DeviceSettings &settings() const { return deviceSettings; }
  const CheckOptions &checks() const { return checkOptions; }
  Device &device(uint32_t index) const { return devices[index]; }
  StepRecord &record(uint32_t step) const { return records[step]; }
  nn_status findDevice(const char *name, uint32_t &index) const;

  /// Whether the step is for a device that is switched on.
  bool usesDevice(uint32_t step) const {
    const Step &planned = tables.steps[step];
    return planned.isForDevice() && devices[planned.device].isEnabled;
  }
  bool hasCpuVersion(uint32_t step) const {
    return region(step).run || !tables.steps[step].isForDevice();
  }

  /// Null unless runs choose their plans by time.
  PlanRaces *races() const { return planRaces.get(); }
  std::optional<uint32_t> fixedPlan(const Entry &entry) const {
    return fixedPlans.empty()
               ? std::nullopt
               : std::optional(fixedPlans[&entry - tables.entries.data()]);
  }
  void awaitDevices() const;
  /// Fails if a step can run neither on its device, as far as is known by now,
  /// nor on the CPU.
  nn_status checkSteps() const;

  /// Null if the CPU may take over after this failure of the step. Otherwise,
  /// what to add to the error, which may be empty.
  const char *whyNoFallback(uint32_t step, nn_status failure) const;

  /// Refuses a fault that would take the application down with its driver. The
  /// step may be NN_ALL_DEVICE_STEPS.
  nn_status checkSurvivable(nn_fault fault, uint32_t step) const;

private:
  enum class State { Open, Finished, Invalid };

  nn_status chooseVariant();
  nn_status configureDevices();
  bool timesPlans() const;
  void startDevices();
  uint32_t findPlanToFix(const Entry &entry) const;
  nn_status checkStep(uint32_t step) const;

  std::shared_ptr<void> library; ///< First, so that it is unloaded last.
  std::shared_ptr<const void> separateWeights;
  ModelTables tables;
  State state = State::Open;
  nn_mode mode = NN_MODE_FALLBACK;
  ThreadOptions threadOptions;
  DeviceSettings deviceSettings;
  HealthPolicy policy;
  CheckOptions checkOptions;
  bool isIsolating = true;
  mutable std::vector<StepRecord> records; ///< Sessions point into these.
  std::vector<uint8_t> runFaultByStep;
  mutable std::vector<Device> devices;
  bool arePlansFixed = false;
  std::vector<uint32_t> fixedPlans; ///< By entry.
  std::unique_ptr<PlanRaces> planRaces;
  const CpuVariant *chosenVariant = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_COMPILATION_H
