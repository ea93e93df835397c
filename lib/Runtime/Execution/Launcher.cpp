#include "Launcher.h"

namespace nn::runtime {

Launcher::Launcher(const Compilation &compilation, Tensors &tensors,
                   Report &report)
    : compilation(compilation), model(compilation.model()), tensors(tensors),
      report(report), cpu(compilation, tensors), lanes(model.devices.size()),
      chooser(compilation, tensors, lanes, report, terms),
      faultByStep(compilation.runFaults()) {
  for (uint32_t device = 0; device < lanes.size(); ++device)
    if (compilation.device(device).isEnabled)
      lanes[device] = std::make_unique<Lane>(compilation, device, tensors, cpu,
                                             report, terms);
  planLanes.reserve(lanes.size());
}

nn_status Launcher::injectFault(nn_fault fault, uint32_t step) {
  NN_TRY(setFault(model, *tensors.entry, fault, step, faultByStep));
  hasFaults = true;
  return NN_OK;
}

void Launcher::clearFaults() {
  std::ranges::fill(faultByStep, NN_FAULT_NONE);
  hasFaults = false;
}

nn_status Launcher::run(std::span<Endpoint> burst,
                        const BoundMemories &memories) {
  terms.burst = burst;
  terms.deadline = deadlineAfter(timeout);
  nn_status status = guarded([&] {
    NN_TRY(beginPlan(memories));
    nn_status outcome = climbLadder();
    for (Lane *lane : planLanes)
      lane->abandon();
    chooser.recordTime(outcome);
    return outcome;
  });
  for (const auto &lane : lanes)
    if (lane)
      lane->endRun();
  return status;
}

nn_status Launcher::beginPlan(const BoundMemories &memories) {
  // Faults and device memory are meant for the first plan.
  bool hasDeviceMemory =
      !lanes.empty() && std::ranges::any_of(memories, [](const auto &memory) {
        return memory && memory->device != NN_CPU_DEVICE;
      });
  const Plan &plan = chooser.choose(!hasFaults && !hasDeviceMemory);
  tensors.beginPlan(plan);
  cpu.beginRun();
  isAllOnCpu = false;
  failedStep.reset();
  planLanes.clear();
  if (hasDeviceMemory)
    NN_TRY(fetchSharedInputs(memories, model, plan));
  for (uint32_t device : plan.devices) {
    if (Lane *lane = lanes[device].get()) {
      planLanes.push_back(lane);
      lane->checker.beginRun(memories);
      NN_TRY(lane->runner.borrow(memories));
    }
  }
  return NN_OK;
}

// A device that is absent, quarantined or unprepared has led to another plan.
nn_status Launcher::runStep(uint32_t step) {
  Lane *lane = admit(step);
  nn_status status = attempt(step, lane);

  // The step failed, crashed, passed its deadline or failed its check. That
  // step again on the CPU, while later steps keep their devices.
  if (status != NN_OK && lane && !whyNoFallback(step, status) &&
      !lane->runner.lostInputsFrom(step)) {
    report.climbTo(NN_FALLBACK_STEP);
    status = attempt(step, nullptr);
  }
  if (status != NN_OK && !failedStep)
    failedStep = step;
  return status;
}

nn_status Launcher::climbLadder() {
  nn_status status = runBlock(*tensors.plan);
  if (!failedStep)
    return status;

  // A loop that used no device would only time out again, and so would the run.
  if ((cpu.hasLoopTimedOut() &&
       model.steps[*failedStep].kind != NN_STEP_LOOP) ||
      (status == NN_DEADLINE_MISSED && hasPassed(terms.deadline)))
    return giveUp(status, "");

  // The caller's mistake, fallback switched off, or no CPU version.
  if (const char *obstacle = whyNoFallback(*failedStep, status))
    return giveUp(status, obstacle);

  // The CPU failed too, or tensors were lost with the device.
  return runWholeModelOnCpu(status);
}

/// Inputs and committed state are never written, so the run can start afresh.
nn_status Launcher::runWholeModelOnCpu(nn_status failure) {
  const Plan &plan = *tensors.plan;
  for (uint32_t step : plan.steps())
    if (!compilation.hasCpuVersion(step))
      return giveUp(failure,
                    " (the model cannot start again, since one of its steps "
                    "has no CPU version)");

  for (Lane *lane : planLanes) {
    lane->abandon();
    if (lane->runner.fetchBorrowedInputs() != NN_OK)
      return giveUp(NN_DEVICE_LOST,
                    " (the model cannot start again, since an input's only "
                    "copy was on the device)");
    lane->runner.forgetContents();
  }

  report.climbTo(NN_FALLBACK_MODEL);
  char cause[80];
  std::snprintf(cause, sizeof cause,
                "the whole model ran on the CPU after step %u failed",
                failedStep.value_or(0) - plan.first_step);
  for (uint32_t step : plan.steps()) {
    report.setRanOn(step, "");
    report.setRoute(step, NN_TRANSPORT_DIRECT, /*isChecked=*/false);
  }

  isAllOnCpu = true;
  failedStep.reset();
  tensors.beginPlan(plan);
  cpu.beginRun();
  nn_status status = runBlock(plan);
  for (uint32_t step : plan.steps())
    if (laneOf(step) && *report.step(step).ranOn)
      report.addCause(step, cause);
  return status == NN_OK ? NN_OK : giveUp(status, "");
}

const char *Launcher::whyNoFallback(uint32_t step, nn_status failure) const {
  return planLanes.empty() ? "" : compilation.whyNoFallback(step, failure);
}

nn_status Launcher::giveUp(nn_status failure, const char *obstacle) const {
  uint32_t step = failedStep.value_or(0);
  return fail(failure, "step %u on '%s': %s%s", step - tensors.plan->first_step,
              laneOf(step) ? model.deviceName(model.steps[step]) : cpuName,
              report.step(step).cause, obstacle);
}

nn_status Launcher::runBlock(const nn_block &block) {
  uint32_t end = block.first_step + block.step_count;
  for (uint32_t step = block.first_step; step < end;
       step += 1 + model.steps[step].innerStepCount()) {
    if (!(model.steps[step].flags & NN_STEP_OVERLAPS))
      startWave(step, end);
    NN_TRY(runStep(step));
  }
  return NN_OK;
}

/// A step that cannot start early meets the same failure in its own turn.
void Launcher::startWave(uint32_t first, uint32_t end) {
  for (uint32_t step = first + 1;
       step < end && (model.steps[step].flags & NN_STEP_OVERLAPS); ++step)
    if (Lane *lane = admit(step);
        lane && setUp(step, /*isOnDevice=*/true) == NN_OK)
      lane->start(step, nn_fault(faultByStep[step]), /*overlaps=*/true);
}

Lane *Launcher::admit(uint32_t step) {
  Lane *lane = laneOf(step);
  // In a loop, a step that has failed stays on the CPU.
  if (!lane || isAllOnCpu || report.step(step).firstFailure != NN_OK)
    return nullptr;
  if (!lane->runner.isQuarantined())
    return lane;
  report.markQuarantined(step);
  return nullptr;
}

nn_status Launcher::attempt(uint32_t index, Lane *lane) {
  const Step &step = model.steps[index];
  if (nn_status status = dispatch(index, lane)) {
    if (!lane && laneOf(index))
      fail(status, "on the CPU: %s", nn_last_error());
    if (!failedStep)
      report.addFailure(index, status, nn_last_error());
    return status;
  }
  report.setRanOn(index, lane ? model.deviceName(step) : cpuName);
  if (!lane && step.isForDevice()) {
    report.setRoute(index, NN_TRANSPORT_DIRECT, /*isChecked=*/false);
    if (!laneOf(index) && report.step(index).firstFailure == NN_OK)
      report.markSwitchedOff(index);
  }
  return NN_OK;
}

nn_status Launcher::dispatch(uint32_t index, Lane *lane) {
  if (lane && lane->hasStarted())
    return lane->finish();
  NN_TRY(setUp(index, lane != nullptr));
  if (lane) {
    NN_TRY(
        lane->start(index, nn_fault(faultByStep[index]), /*overlaps=*/false));
    return lane->finish();
  }
  if (const Step &step = model.steps[index]; step.kind != NN_STEP_REGION)
    return step.kind == NN_STEP_LOOP ? runLoop(step) : runBranch(step);
  cpu.profiler.beginStep(index - tensors.plan->first_step);
  return cpu.run(index);
}

/// Brings the step's inputs to where they are needed, and sizes its outputs.
nn_status Launcher::setUp(uint32_t step, bool isOnDevice) {
  if (hasPassed(terms.deadline))
    return fail(NN_DEADLINE_MISSED, "the run's deadline passed");
  // A device may hold them from a loop's last pass.
  for (Lane *lane : planLanes)
    lane->runner.forgetOutputs(step);
  bool isDynamic = compilation.region(step).infer_shapes;
  // A shape function runs on the host, and may read the values of integers.
  if (Lane *lane = laneOf(step);
      lane && lane->runner.mayHoldTensors() && (!isOnDevice || isDynamic))
    NN_TRY(isOnDevice ? lane->runner.fetchSizes(step)
                      : lane->runner.fetchInputs(step));
  return isDynamic ? cpu.sizeOutputs(step) : NN_OK;
}

} // namespace nn::runtime
