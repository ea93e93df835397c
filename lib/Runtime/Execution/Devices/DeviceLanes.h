#ifndef NN_RUNTIME_EXECUTION_DEVICES_DEVICELANES_H
#define NN_RUNTIME_EXECUTION_DEVICES_DEVICELANES_H

#include "PlanChooser.h"

#include <thread>

namespace nn::runtime {

/// An execution's lanes where the program has drivers, with the memories, the
/// faults and the thread that are bound to it.
class DeviceLanes final : public Lanes {
public:
  DeviceLanes(const DeviceCompilation &compilation, const RunParts &parts);

  /// As `setFault`, for the execution's entry.
  nn_status injectFault(nn_fault fault, uint32_t step) override;
  void clearFaults() override;
  BoundMemories &memories() {
    return memoriesByEntry[tensors.entry - model.entries.data()];
  }
  /// An endpoint for each device, or none.
  void setBurst(std::span<Endpoint> burst) { laneTerms.burst = burst; }

  nn_status beginRun() override;
  void endRun(nn_status outcome) override;
  void release(bool hasOutputs) override;
  void awaitRun() override;
  void unbind(uint32_t slot) override { memories()[slot].reset(); }

  bool isQuarantined(uint32_t step) const override {
    return laneOf(step)->runner.isQuarantined();
  }
  nn_status start(uint32_t step, bool overlaps) override;
  bool hasStarted(uint32_t step) const override {
    return laneOf(step)->hasStarted();
  }
  nn_status finish(uint32_t step) override;
  bool lostInputsFrom(uint32_t step) const override {
    return laneOf(step)->runner.lostInputsFrom(step);
  }

  nn_status stage(uint32_t step, bool isOnDevice) override;
  nn_status stageCopy(uint32_t slot, uint32_t source) override;
  void carry(uint32_t argument, uint32_t next) override;
  nn_status leaveDevices() override;

  std::thread worker; ///< Of the last asynchronous run.

private:
  /// Null unless the step is for a device that is switched on.
  Lane *laneOf(uint32_t step) const {
    return model.steps[step].isForDevice()
               ? lanes[model.steps[step].device].get()
               : nullptr;
  }
  nn_status choosePlan();

  const DeviceCompilation &compilation;
  const ModelTables &model;
  std::vector<BoundMemories> memoriesByEntry;
  LaneTerms laneTerms;
  LaneList lanes;
  PlanChooser chooser;
  std::vector<uint8_t> faultByStep;
  bool hasFaults = false;

  // Of the current run.
  std::optional<MemoryClaim> memoryClaim;
  std::vector<Lane *> planLanes;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_DEVICELANES_H
