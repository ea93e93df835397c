#include "Launcher.h"

namespace nn::runtime {

Launcher::Launcher(const Compilation &compilation, Tensors &tensors,
                   Report &report)
    : compilation(compilation), model(compilation.model()), tensors(tensors),
      report(report), cpu(compilation, tensors),
      checker(compilation, tensors, cpu), devices(model.devices.size()),
      faultByStep(compilation.runFaults()) {
  for (uint32_t step = 0; step < model.steps.size(); ++step) {
    int32_t device = model.steps[step].device;
    if (compilation.usesDevice(step) && !devices[device])
      devices[device] =
          std::make_unique<DeviceRunner>(compilation, device, tensors);
    runnerByStep.push_back(compilation.usesDevice(step) ? devices[device].get()
                                                        : nullptr);
  }
}

nn_status Launcher::run(std::span<Endpoint> burst,
                        const BoundMemories &memories) {
  runDeadline = deadlineAfter(timeout);
  tensors.beginPass();
  cpu.beginPass();
  if (!devices.empty())
    checker.beginRun(memories);
  for (size_t i = 0; i < devices.size(); ++i)
    if (devices[i])
      devices[i]->beginRun(burst.empty() ? nullptr : &burst[i], runDeadline);
  nn_status status = guarded([&] {
    for (const auto &device : devices)
      if (device)
        NN_TRY(device->borrow(memories));
    return climbLadder();
  });
  for (const auto &device : devices)
    if (device)
      device->endRun();
  return status;
}

nn_status Launcher::climbLadder() {
  StepCursor cursor(compilation, *tensors.entry,
                    StepCursor::Placement::AsPlanned);
  while (std::optional<Launch> launch = cursor.next()) {
    uint32_t step = launch->step;
    if (launch->onDevice && deviceOf(step)->isQuarantined()) {
      report.markQuarantined(step);
      launch = cursor.fallback();
    }
    nn_status status = attempt(*launch);

    // The device is absent, or could not prepare the step. Or
    // the step failed, crashed, passed its deadline or failed its check. That
    // step again on the CPU, while later steps keep their devices.
    if (status != NN_OK && launch->onDevice && mayFallBack(step, status) &&
        !deviceOf(step)->lostInputsFrom(step)) {
      report.climbTo(NN_FALLBACK_STEP);
      status = attempt(cursor.fallback());
    }
    if (status == NN_OK)
      continue;

    // A loop on the CPU would only time out again, and so would the run.
    if (cpu.hasLoopTimedOut() ||
        (status == NN_DEADLINE_MISSED && hasPassed(runDeadline)))
      return giveUp(step, status, "");

    // The CPU failed too, or tensors were lost with the device.
    if (mayFallBack(step, status))
      return runWholeModelOnCpu(step, status);

    // The caller's mistake, fallback switched off, or no CPU version.
    return giveUp(step, status);
  }
  return NN_OK;
}

/// Inputs and committed state are never written, so the run can start afresh.
nn_status Launcher::runWholeModelOnCpu(uint32_t failedStep, nn_status failure) {
  const Entry &entry = *tensors.entry;
  for (uint32_t step = entry.first_step; step < entry.endStep(); ++step)
    if (!compilation.region(step).run)
      return giveUp(failedStep, failure,
                    " (the model cannot start again, since one of its steps "
                    "has no CPU version)");

  for (const auto &device : devices)
    if (device && device->fetchBorrowedInputs() != NN_OK)
      return giveUp(failedStep, NN_DEVICE_LOST,
                    " (the model cannot start again, since an input's only "
                    "copy was on the device)");

  report.climbTo(NN_FALLBACK_MODEL);
  char cause[80];
  std::snprintf(cause, sizeof cause,
                "the whole model ran on the CPU after step %u failed",
                failedStep - entry.first_step);
  for (uint32_t step = entry.first_step; step < entry.endStep(); ++step) {
    report.setRanOn(step, "");
    report.setRoute(step, NN_TRANSPORT_DIRECT, /*isChecked=*/false);
    if (DeviceRunner *device = deviceOf(step)) {
      device->forgetContents();
      report.addCause(step, cause);
    }
  }

  tensors.beginPass();
  cpu.beginPass();
  StepCursor cursor(compilation, *tensors.entry,
                    StepCursor::Placement::AllOnCpu);
  while (std::optional<Launch> launch = cursor.next())
    if (nn_status status = attempt(*launch))
      return giveUp(launch->step, status, "");
  return NN_OK;
}

bool Launcher::mayFallBack(uint32_t step, nn_status failure) const {
  return !compilation.whyNoFallback(step, failure);
}

nn_status Launcher::giveUp(uint32_t step, nn_status failure,
                           const char *obstacle) const {
  return fail(failure, "step %u on '%s': %s%s",
              step - tensors.entry->first_step,
              deviceOf(step) ? model.deviceName(model.steps[step]) : cpuName,
              report.step(step).cause,
              obstacle ? obstacle : compilation.whyNoFallback(step, failure));
}

nn_status Launcher::attempt(Launch launch) {
  const Step &step = model.steps[launch.step];
  if (nn_status status = dispatch(launch)) {
    if (!launch.onDevice && deviceOf(launch.step))
      fail(status, "on the CPU: %s", nn_last_error());
    report.addFailure(launch.step, status, nn_last_error());
    return status;
  }
  report.setRanOn(launch.step,
                  launch.onDevice ? model.deviceName(step) : cpuName);
  if (!deviceOf(launch.step) && step.isForDevice() &&
      report.step(launch.step).firstFailure == NN_OK)
    report.markSwitchedOff(launch.step);
  return NN_OK;
}

nn_status Launcher::dispatch(Launch launch) {
  if (hasPassed(runDeadline))
    return fail(NN_DEADLINE_MISSED, "the run's deadline passed");
  DeviceRunner *device = deviceOf(launch.step);
  bool isDynamic = compilation.region(launch.step).infer_shapes;
  // A shape function runs on the host, and may read the inputs' values.
  if (device && device->mayHoldTensors() && (!launch.onDevice || isDynamic))
    NN_TRY(device->fetchInputs(launch.step));
  if (isDynamic)
    NN_TRY(cpu.sizeOutputs(launch.step));
  if (launch.onDevice)
    return runOnDevice(launch.step, *device);
  cpu.profiler.beginStep(launch.step - tensors.entry->first_step);
  return cpu.run(launch.step);
}

nn_status Launcher::runOnDevice(uint32_t step, DeviceRunner &device) {
  NN_TRY(device.checkReady(step));
  AdaptiveTimeout *adaptive = adaptiveTimeoutOf(step);
  ResultChecker::Check check;
  NN_TRY(checker.begin(step, device,
                       adaptive && !adaptive->covers(tensors.bytesOfStep(step)),
                       check));
  StepCall call;
  call.fault = nn_fault(faultByStep[step]);
  call.limit.deadline = deadlineOf(step);
  call.isTimed = isTimed;
  cpu.profiler.beginStep(step - tensors.entry->first_step);
  int64_t start = isTimed ? now() : 0;
  NN_TRY(adaptive ? launchWithAdaptiveTimeout(step, call, check)
                  : device.run(step, call, check.downloads));
  if (isTimed) {
    report.timing.device_ns += now() - start;
    report.timing.driver_ns += call.driverNanoseconds;
  }
  cpu.profiler.endEvent(model.deviceName(model.steps[step]), "", 0);
  if (nn_status status = checker.finish(step, device, check)) {
    device.forgetOutputs(step);
    return status;
  }
  report.setRoute(step, call.transport, check.hasMatched);
  return NN_OK;
}

AdaptiveTimeout *Launcher::adaptiveTimeoutOf(uint32_t step) const {
  return deviceOf(step)->isIsolated() && !compilation.settings().stepTimeout
             ? &compilation.record(step).adaptive
             : nullptr;
}

nn_status
Launcher::launchWithAdaptiveTimeout(uint32_t step, StepCall &call,
                                    const ResultChecker::Check &check) {
  DeviceRunner &device = *deviceOf(step);
  AdaptiveTimeout &adaptive = *adaptiveTimeoutOf(step);
  AdaptiveTimeout::Run run{.bytes = tensors.bytesOfStep(step),
                           .isFirstInSession = !device.hasRunInSession(step),
                           .mayFallBack = mayFallBack(step, NN_DEADLINE_MISSED),
                           .cpuTime = check.cpuTime,
                           .cpuThreads = compilation.threads().count};
  call.limit.budget = adaptive.budgetFor(run);
  int64_t start = now();
  nn_status status = device.run(step, call, check.downloads);
  if (status == NN_OK)
    adaptive.recordSuccess(run, call.limit.budget, now() - start);
  else if (status == NN_DEADLINE_MISSED)
    adaptive.recordMiss();
  return status;
}

int64_t Launcher::deadlineOf(uint32_t step) const {
  int64_t own = deadlineAfter(compilation.settings().stepTimeout.value_or(0));
  if (runDeadline == never)
    return own;
  return std::min(own, mayFallBack(step, NN_DEADLINE_MISSED)
                           ? halfwayTo(runDeadline)
                           : runDeadline);
}

} // namespace nn::runtime
