#ifndef NN_RUNTIME_DEVICESESSION_H
#define NN_RUNTIME_DEVICESESSION_H

#include "ModelTables.h"
#include "nn/Runtime/driver.h"

#include <atomic>
#include <string>

namespace nn::runtime {

/// Checks the version and the entries of a driver's table.
nn_status verifyDriver(const char *name, const nn_driver *driver);

/// One opening of a device, with its steps prepared. Executions share it. Once
/// lost it stays so, and calls no longer reach the driver: a new session takes
/// its place.
class DeviceSession {
public:
  /// Opens the device and prepares its steps, remembering what fails. `table`
  /// is null if the driver is missing.
  DeviceSession(const ModelTables &model, uint32_t deviceIndex,
                const nn_driver *table, uint64_t cpuFeatures,
                std::span<const uint8_t> prepareFaults);
  ~DeviceSession();
  DeviceSession(const DeviceSession &) = delete;
  DeviceSession &operator=(const DeviceSession &) = delete;

  bool isOpen() const { return device != nullptr; }
  bool isLost() const { return lost; }
  void markLost() { lost = true; }

  /// Fails with the reason why the step cannot be launched here, if any.
  nn_status checkReady(uint32_t step) const;

  nn_status allocate(uint64_t bytes, void *&memory);
  void release(void *memory);
  nn_status upload(void *memory, const void *source, uint64_t bytes);
  nn_status download(void *memory, void *destination, uint64_t bytes);
  nn_status execute(uint32_t step, nn_fault fault,
                    const nn_driver_tensor *inputs,
                    const nn_driver_tensor *outputs);

private:
  struct Program {
    void *handle = nullptr;
    nn_status failure = NN_OK;
    std::string cause;
  };

  explicit DeviceSession(size_t stepCount) : programs(stepCount) {}

  nn_status open(const nn_device &description, const nn_driver *table);
  nn_status prepare(const ModelTables &model, uint32_t index,
                    uint64_t cpuFeatures, nn_fault fault);

  template <typename Function, typename... Arguments>
  nn_status call(const char *action, nn_fault fault, Function function,
                 Arguments... arguments);

  nn_driver driver{};
  bool driverActsOutFaults = false;
  void *device = nullptr;
  std::vector<Program> programs; ///< By step.
  std::atomic<bool> lost = false;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICESESSION_H
