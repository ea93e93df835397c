#ifndef NN_RUNTIME_DEVICE_DEVICESESSION_H
#define NN_RUNTIME_DEVICE_DEVICESESSION_H

#include "CheckHistory.h"
#include "ProgramCache.h"
#include "Runtime/Model/ModelTables.h"
#include "nn/Runtime/Platform/Fork.h"

#include <map>
#include <tuple>

namespace nn::runtime {

/// What a compilation asks of all of its devices.
struct DeviceSettings {
  uint64_t cpuFeatures = 0;
  uint32_t preference = NN_PREFER_FAST;
  uint32_t priority = NN_PRIORITY_MEDIUM;
  /// In nanoseconds, and zero is no limit. Without one, an isolated step's
  /// limit follows from its earlier runs.
  std::optional<uint64_t> stepTimeout;
  /// For opening and preparing. Zero leaves it to each device.
  uint64_t setUpTimeout = 0;
  int64_t firstDeadline = never;
  std::vector<uint8_t> prepareFaults; ///< By step.
  std::unique_ptr<ProgramCache> cache;
  uint64_t cacheLimit = NN_DEFAULT_CACHE_LIMIT_BYTES;
  std::string hostPath;
  /// It ends what devices are preparing in the background.
  std::atomic<bool> isClosing = false;
};

/// One opening of a device, with its steps prepared. Executions share it. Once
/// lost it stays so, and calls no longer reach the driver: a new session takes
/// its place.
class DeviceSession {
public:
  /// Opens the device. This and preparing remember what fails.
  DeviceSession(const ModelTables &model, uint32_t deviceIndex,
                const DriverSource &source, const DeviceSettings &settings,
                const Limit &limit);

  void prepareAll(const Limit &limit);

  bool isOpen() const { return opened; }
  const DriverIdentity &driver() const { return identity; }
  bool isLost() const { return connection && connection->isLost(); }
  void markLost() { connection->markLost(); }
  bool isFinishingLate() { return connection->isFinishingLate(); }

  /// Why opening or a step failed, if another try might go better.
  nn_status transientFailure() const { return lastTransientFailure; }
  /// One thread at a time, while others may run the prepared steps.
  void prepareAgain(const Limit &limit);

  /// Fails with the reason why the step cannot be launched here, if any.
  nn_status checkReady(uint32_t step) const;
  /// Null if all of the plan's steps for this device are prepared. The text
  /// lasts as long as the session.
  const char *findObstacle(const Plan &plan) const;
  nn_cache_use cacheUse(uint32_t step) const { return programs[step].cacheUse; }
  CheckHistory &history(uint32_t step) { return *programs[step].history; }
  bool hasRun(uint32_t step) const { return programs[step].hasRun; }

  nn_status allocate(uint64_t bytes, void *&memory);
  void release(void *memory);
  nn_status upload(void *memory, const void *source, uint64_t bytes,
                   uint64_t keptBytes = 0);
  nn_status download(void *memory, void *destination, uint64_t bytes);
  nn_status openChannel(std::optional<uint64_t> pollNanoseconds,
                        std::unique_ptr<Channel> &channel);
  nn_status execute(uint32_t step, StepCall &call);

private:
  struct Program {
    void *handle = nullptr;
    std::atomic<nn_status> failure = NN_OK;
    std::string cause; ///< Of the first failure.
    bool hasFailedForGood = false;
    std::atomic<nn_cache_use> cacheUse = NN_CACHE_UNUSED;
    std::atomic<bool> hasRun = false;
    std::unique_ptr<CheckHistory> history;
  };

  void setOutcome(Program &program, nn_status status);
  void noteFailure(Program &program, nn_status status);
  bool isOwn(uint32_t step) const {
    return model.steps[step].device == int32_t(device);
  }
  nn_status prepare(uint32_t index, const Limit &limit);
  nn_status prepareOrLoad(uint32_t index, const nn_driver_payload &offer,
                          const Limit &limit);

  const ModelTables &model;
  uint32_t device;
  const DeviceSettings &settings;
  std::unique_ptr<DriverConnection> connection; ///< Null if there is no driver.
  std::vector<const char *> options;
  DriverIdentity identity;
  bool opened = false;
  nn_status lastTransientFailure = NN_OK;
  std::vector<Program> programs; ///< By step.
  /// The first step that each payload was prepared for. Plans may share one.
  std::map<std::tuple<const nn_payload *, uint32_t, uint32_t>, uint32_t>
      preparedSteps;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_DEVICESESSION_H
