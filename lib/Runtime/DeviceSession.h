#ifndef NN_RUNTIME_DEVICESESSION_H
#define NN_RUNTIME_DEVICESESSION_H

#include "ModelTables.h"
#include "ProgramCache.h"

namespace nn::runtime {

/// What a compilation asks of all of its devices.
struct DeviceSettings {
  uint64_t cpuFeatures = 0;
  uint32_t preference = NN_PREFER_FAST;
  uint32_t priority = NN_PRIORITY_MEDIUM;
  /// In nanoseconds; zero is no limit.
  uint64_t stepTimeout = 0;
  std::vector<uint8_t> prepareFaults; ///< By step.
  std::unique_ptr<ProgramCache> cache;
  /// Null unless drivers are isolated. A program that never sets it links none
  /// of that code.
  std::unique_ptr<DriverLink> (*isolate)(const DriverSource &,
                                         const DeviceSettings &) = nullptr;
  std::string hostPath;
};

/// One opening of a device, with its steps prepared. Executions share it. Once
/// lost it stays so, and calls no longer reach the driver: a new session takes
/// its place.
class DeviceSession {
public:
  /// Opens the device and prepares its steps, remembering what fails.
  DeviceSession(const ModelTables &model, uint32_t deviceIndex,
                const DriverSource &source, const DeviceSettings &settings,
                int64_t deadline);

  bool isOpen() const { return opened; }
  const DriverIdentity &driver() const { return identity; }
  bool isLost() const { return link->isLost(); }
  void markLost() { link->markLost(); }

  /// Fails with the reason why the step cannot be launched here, if any.
  nn_status checkReady(uint32_t step) const;
  nn_cache_use cacheUse(uint32_t step) const { return programs[step].cacheUse; }
  /// Whether the step's last result check in this session was a match.
  std::atomic<bool> &isTrusted(uint32_t step) {
    return programs[step].isTrusted;
  }

  nn_status allocate(uint64_t bytes, void *&memory);
  void release(void *memory);
  nn_status upload(void *memory, const void *source, uint64_t bytes);
  nn_status download(void *memory, void *destination, uint64_t bytes);
  nn_status openChannel(std::optional<uint64_t> pollNanoseconds,
                        std::unique_ptr<Channel> &channel);
  nn_status execute(uint32_t step, StepCall &call);

private:
  struct Program {
    void *handle = nullptr;
    nn_status failure = NN_OK;
    std::string cause;
    nn_cache_use cacheUse = NN_CACHE_UNUSED;
    std::atomic<bool> isTrusted = false;
  };

  nn_status prepare(uint32_t index, int64_t deadline);
  nn_status prepareOrLoad(uint32_t index, const nn_driver_payload &offer,
                          int64_t deadline);

  const ModelTables &model;
  const DeviceSettings &settings;
  std::unique_ptr<DriverLink> link;
  std::vector<const char *> options;
  DriverIdentity identity;
  bool opened = false;
  std::vector<Program> programs; ///< By step.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICESESSION_H
