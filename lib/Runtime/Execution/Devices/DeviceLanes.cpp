#include "DeviceLanes.h"

namespace nn::runtime {

DeviceLanes::DeviceLanes(const DeviceCompilation &compilation,
                         const RunParts &parts)
    : Lanes(compilation, parts), compilation(compilation),
      model(compilation.model()),
      memoriesByEntry(model.entries.size(), BoundMemories(model.portCount())),
      laneTerms{terms, {}}, lanes(model.devices.size()),
      chooser(compilation, tensors, lanes, report, laneTerms),
      faultByStep(compilation.runFaults()) {
  for (uint32_t device = 0; device < lanes.size(); ++device)
    if (compilation.isEnabled(device))
      lanes[device] = std::make_unique<Lane>(compilation, device, tensors, cpu,
                                             report, laneTerms);
  planLanes.reserve(lanes.size());
}

nn_status DeviceLanes::injectFault(nn_fault fault, uint32_t step) {
  NN_TRY(compilation.checkSurvivable(
      fault,
      step == NN_ALL_DEVICE_STEPS ? step : tensors.entry->first_step + step));
  setFault(model, *tensors.entry, fault, step, faultByStep);
  hasFaults = true;
  return NN_OK;
}

void DeviceLanes::clearFaults() {
  std::ranges::fill(faultByStep, NN_FAULT_NONE);
  hasFaults = false;
}

nn_status DeviceLanes::beginRun() {
  planLanes.clear();
  return guarded([&] {
    if (nn_status status = memoryClaim.emplace(memories()).acquire(model)) {
      memoryClaim.reset();
      return status;
    }
    return choosePlan();
  });
}

nn_status DeviceLanes::choosePlan() {
  const BoundMemories &bound = memories();
  // Faults and device memory are meant for the first plan.
  bool hasDeviceMemory =
      !lanes.empty() && std::ranges::any_of(bound, [](const auto &memory) {
        return memory && memory->device != NN_CPU_DEVICE;
      });
  beginPlan(chooser.choose(!hasFaults && !hasDeviceMemory));
  if (hasDeviceMemory)
    NN_TRY(fetchSharedInputs(bound, model, *tensors.plan));
  for (uint32_t device : tensors.plan->devices) {
    if (Lane *lane = lanes[device].get()) {
      planLanes.push_back(lane);
      lane->checker.beginRun(bound);
      NN_TRY(lane->runner.borrow(bound));
    }
  }
  return NN_OK;
}

void DeviceLanes::endRun(nn_status outcome) {
  for (Lane *lane : planLanes)
    lane->abandon();
  guarded([&] {
    chooser.recordTime(outcome);
    return NN_OK;
  });
  for (const auto &lane : lanes)
    if (lane)
      lane->endRun();
}

void DeviceLanes::release(bool hasOutputs) {
  if (memoryClaim && !hasOutputs)
    memoryClaim->discardOutputs(model);
  memoryClaim.reset();
}

void DeviceLanes::awaitRun() {
  if (worker.joinable())
    worker.join();
}

nn_status DeviceLanes::start(uint32_t step, bool overlaps) {
  return guarded([&] {
    return laneOf(step)->start(step, nn_fault(faultByStep[step]), overlaps);
  });
}

nn_status DeviceLanes::finish(uint32_t step) {
  return guarded([&] { return laneOf(step)->finish(); });
}

nn_status DeviceLanes::stage(uint32_t step, bool isOnDevice) {
  // A device may hold them from a loop's last pass.
  for (Lane *lane : planLanes)
    lane->runner.forgetOutputs(step);
  Lane *lane = laneOf(step);
  if (!lane || !lane->runner.mayHoldTensors())
    return NN_OK;
  return guarded([&] {
    if (!isOnDevice)
      return lane->runner.fetchInputs(step);
    // A shape function runs on the host, and may read the values of integers.
    return compilation.region(step).infer_shapes ? lane->runner.fetchSizes(step)
                                                 : NN_OK;
  });
}

nn_status DeviceLanes::stageCopy(uint32_t slot, uint32_t source) {
  for (Lane *lane : planLanes) {
    NN_TRY(guarded([&] { return lane->runner.fetch(source); }));
    lane->runner.forget(slot);
  }
  return NN_OK;
}

void DeviceLanes::carry(uint32_t argument, uint32_t next) {
  for (Lane *lane : planLanes)
    lane->runner.carry(argument, next);
}

nn_status DeviceLanes::leaveDevices() {
  for (Lane *lane : planLanes) {
    lane->abandon();
    NN_TRY(guarded([&] { return lane->runner.fetchBorrowedInputs(); }));
    lane->runner.forgetContents();
  }
  return NN_OK;
}

} // namespace nn::runtime
