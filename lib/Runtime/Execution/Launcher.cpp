#include "Launcher.h"

#include "Runtime/Support/Text.h"

namespace nn::runtime {

nn_status Launcher::run() {
  nn_status status = lanes.beginRun();
  cpu.beginRun();
  if (status == NN_OK)
    status = climbLadder();
  lanes.endRun(status);
  return status;
}

// A device that is absent, quarantined or unprepared has led to another plan.
nn_status Launcher::runStep(uint32_t step) {
  bool isOnDevice = admit(step);
  nn_status status = attempt(step, isOnDevice);

  // The step failed, crashed, passed its deadline or failed its check. That
  // step again on the CPU, while later steps keep their devices.
  if (status != NN_OK && isOnDevice && !whyNoFallback(step, status) &&
      !lanes.lostInputsFrom(step)) {
    report.climbTo(NN_FALLBACK_STEP);
    status = attempt(step, /*isOnDevice=*/false);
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

  if (lanes.leaveDevices() != NN_OK)
    return giveUp(NN_DEVICE_LOST, " (the model cannot start again, since an "
                                  "input's only copy was on the device)");

  report.climbTo(NN_FALLBACK_MODEL);
  char cause[80];
  formatText(cause, "the whole model ran on the CPU after step %u failed",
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
    if (compilation.usesDevice(step) && *report.step(step).ranOn)
      report.addCause(step, cause);
  return status == NN_OK ? NN_OK : giveUp(status, "");
}

const char *Launcher::whyNoFallback(uint32_t step, nn_status failure) const {
  for (uint32_t device : tensors.plan->devices)
    if (compilation.isEnabled(device))
      return compilation.whyNoFallback(step, failure);
  return "";
}

nn_status Launcher::giveUp(nn_status failure, const char *obstacle) const {
  uint32_t step = failedStep.value_or(0);
  return fail(failure, "step %u on '%s': %s%s", step - tensors.plan->first_step,
              compilation.usesDevice(step) ? model.deviceName(model.steps[step])
                                           : cpuName,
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
    if (admit(step) && setUp(step, /*isOnDevice=*/true) == NN_OK)
      lanes.start(step, /*overlaps=*/true);
}

bool Launcher::admit(uint32_t step) {
  // In a loop, a step that has failed stays on the CPU.
  if (!compilation.usesDevice(step) || isAllOnCpu ||
      report.step(step).firstFailure != NN_OK)
    return false;
  if (!lanes.isQuarantined(step))
    return true;
  report.markQuarantined(step);
  return false;
}

nn_status Launcher::attempt(uint32_t index, bool isOnDevice) {
  const Step &step = model.steps[index];
  if (nn_status status = dispatch(index, isOnDevice)) {
    if (!isOnDevice && compilation.usesDevice(index))
      explain("on the CPU", status);
    if (!failedStep)
      report.addFailure(index, status, nn_last_error());
    return status;
  }
  report.setRanOn(index, isOnDevice ? model.deviceName(step) : cpuName);
  if (!isOnDevice && step.isForDevice()) {
    report.setRoute(index, NN_TRANSPORT_DIRECT, /*isChecked=*/false);
    if (!compilation.usesDevice(index) &&
        report.step(index).firstFailure == NN_OK)
      report.markSwitchedOff(index);
  }
  return NN_OK;
}

nn_status Launcher::dispatch(uint32_t index, bool isOnDevice) {
  if (isOnDevice && lanes.hasStarted(index))
    return lanes.finish(index);
  NN_TRY(setUp(index, isOnDevice));
  if (isOnDevice) {
    NN_TRY(lanes.start(index, /*overlaps=*/false));
    return lanes.finish(index);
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
  NN_TRY(lanes.stage(step, isOnDevice));
  return compilation.region(step).infer_shapes ? cpu.sizeOutputs(step) : NN_OK;
}

} // namespace nn::runtime
