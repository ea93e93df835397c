#ifndef NN_RUNTIME_EXECUTION_DEVICES_DEVICECOMPILATION_H
#define NN_RUNTIME_EXECUTION_DEVICES_DEVICECOMPILATION_H

#include "CheckSampler.h"
#include "PlanRaces.h"
#include "Runtime/Device/AdaptiveTimeout.h"
#include "Runtime/Device/Device.h"
#include "Runtime/Execution/Compilation.h"

namespace nn::runtime {

/// What a model that is not linked into the program brings with it.
struct ModelOrigin {
  std::shared_ptr<void> library; ///< Keeps the model loaded.
  std::shared_ptr<const void> separateWeights;
  /// For devices whose driver the model only names. It may give null.
  const nn_driver *(*findDriver)(const char *name) = nullptr;
};

/// Api/LibraryApi.cpp defines it. A program that never opens a library has only
/// a weak stand-in.
ModelOrigin findOrigin(const nn_model *model);

/// Sets `fault` in `faults`, which has an nn_fault for each step, for one
/// device step of `entry`'s first plan or for NN_ALL_DEVICE_STEPS.
void setFault(const ModelTables &model, const Entry &entry, nn_fault fault,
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

/// A compilation with its devices prepared. Once finished it changes only in
/// its devices and its steps' records, which threads may share.
class DeviceCompilation final : public Compilation {
public:
  explicit DeviceCompilation(ModelOrigin origin) : origin(std::move(origin)) {}
  /// With the origin that `findOrigin` gives.
  static DeviceCompilation *create(const nn_model *model);
  ~DeviceCompilation() override;

  nn_status load(const nn_model *source) override;

  // ---- While open ----

  nn_status disableDevice(const char *name);
  nn_status keepOnlyDevices(std::span<const char *const> names);
  void setDriver(const char *name, const nn_driver *driver);
  void setDriverLibrary(const char *name, const std::string &path);
  void setIsolating(bool value) { isIsolating = value; }
  void fixPlans() { arePlansFixed = true; }
  DeviceSettings &settings() { return deviceSettings; }
  HealthPolicy &healthPolicy() { return policy; }
  CheckOptions &checks() { return checkOptions; }
  void injectFault(nn_fault fault, uint32_t step) override;

  // ---- Once finished ----

  const std::vector<uint8_t> &runFaults() const { return runFaultByStep; }
  const DeviceSettings &settings() const { return deviceSettings; }
  const CheckOptions &checks() const { return checkOptions; }
  Device &device(uint32_t index) const { return devices[index]; }
  StepRecord &record(uint32_t step) const { return records[step]; }
  nn_status findDevice(const char *name, uint32_t &index) const;

  bool isEnabled(uint32_t device) const override {
    return devices[device].isEnabled;
  }
  /// Null unless runs choose their plans by time.
  PlanRaces *races() const { return planRaces.get(); }
  void awaitDevices() const;
  nn_status checkPrepared(uint32_t step) const override;
  nn_cache_use cacheUse(uint32_t step) const override;
  Lanes *createLanes(const RunParts &parts) const override;

  /// Refuses a fault that would take the application down with its driver. The
  /// step may be NN_ALL_DEVICE_STEPS.
  nn_status checkSurvivable(nn_fault fault, uint32_t step) const;

private:
  nn_status startDevices() override;
  nn_status configureDevices();
  bool timesPlans() const;
  void openDevices();
  uint32_t findPlanToFix(const Entry &entry) const;

  ModelOrigin origin; ///< First, so that its library is unloaded last.
  DeviceSettings deviceSettings;
  HealthPolicy policy;
  CheckOptions checkOptions;
  bool isIsolating = true;
  mutable std::vector<StepRecord> records; ///< Sessions point into these.
  std::vector<uint8_t> runFaultByStep;
  mutable std::vector<Device> devices;
  bool arePlansFixed = false;
  std::unique_ptr<PlanRaces> planRaces;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_DEVICECOMPILATION_H
