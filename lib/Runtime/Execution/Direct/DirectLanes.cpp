#include "DirectLanes.h"

namespace nn::runtime {

/// A step is compared with the CPU in its first runs, and then now and then.
constexpr uint32_t checkedFirstRuns = 8, runsBetweenChecks = 64;
/// Then a device sits out some runs, twice as many after each further failure.
constexpr uint32_t failuresBeforeQuarantine = 3, mostDoublings = 10;

bool DirectLanes::isReady(const Plan &plan) {
  for (uint32_t step : plan.steps()) {
    if (!model.steps[step].isForDevice())
      continue;
    bool isOn = compilation.usesDevice(step);
    const char *obstacle = !isOn                 ? switchedOffText
                           : isQuarantined(step) ? quarantinedText
                           : compilation.checkPrepared(step) != NN_OK
                               ? "the device cannot be prepared"
                               : nullptr;
    if (obstacle) {
      report.addAbsence(model.steps[step].device, obstacle,
                        /*isFallback=*/isOn);
      return false;
    }
  }
  return true;
}

nn_status DirectLanes::beginRun() {
  const Array<Plan> &plans = tensors.entry->planList;
  uint32_t index = 0;
  while (compilation.mayFallBack() && index + 1 < plans.size() &&
         !isReady(plans[index]))
    ++index;
  beginPlan(index);
  return NN_OK;
}

void DirectLanes::endRun(nn_status) {
  for (uint32_t index = 0; index < model.devices.size(); ++index) {
    DirectDevice &device = compilation.device(index);
    bool hasFailed = false, hasRun = false, isRequired = false;
    for (uint32_t step : tensors.plan->steps()) {
      if (model.steps[step].device != int32_t(index))
        continue;
      nn_status failure = report.step(step).firstFailure;
      hasRun |= *report.step(step).ranOn != '\0';
      hasFailed |= failure != NN_OK && failure != NN_INVALID_ARGUMENT;
      isRequired |=
          compilation.whyNoFallback(step, NN_DEVICE_FAILED) != nullptr;
    }
    if (device.runsToSkip > 0)
      --device.runsToSkip;
    else if (hasFailed && !isRequired &&
             ++device.failuresInARow >= failuresBeforeQuarantine)
      device.runsToSkip =
          2U << std::min(device.failuresInARow - failuresBeforeQuarantine,
                         mostDoublings);
    else if (hasRun && !hasFailed)
      device.failuresInARow = 0;
  }
}

nn_status DirectLanes::start(uint32_t step, bool) {
  return compilation.checkPrepared(step);
}

nn_status DirectLanes::finish(uint32_t step) {
  const Step &planned = model.steps[step];
  Array<nn_driver_tensor> arguments;
  NN_TRY(arguments.create(size_t(planned.input_count) + planned.output_count));
  cpu.profiler.beginStep(step - tensors.plan->first_step);
  nn_status status = execute(step, arguments);
  if (status == NN_OK) {
    cpu.profiler.endEvent(model.deviceName(planned), "", 0);
    status = collect(step, std::span(arguments).subspan(planned.input_count));
  }
  DirectDevice &device = compilation.deviceOf(step);
  for (const nn_driver_tensor &argument : arguments)
    if (argument.memory)
      device.driver.release_memory(device.handle, argument.memory);
  return status;
}

nn_status DirectLanes::execute(uint32_t step,
                               std::span<nn_driver_tensor> arguments) {
  const Step &planned = model.steps[step];
  DirectDevice &device = compilation.deviceOf(step);
  for (uint32_t i = 0; i < arguments.size(); ++i) {
    bool isInput = i < planned.input_count;
    uint32_t slot =
        isInput ? planned.inputs[i] : planned.outputs[i - planned.input_count];
    if (tensors.bytes(slot) == NN_DYNAMIC)
      return fail(NN_DEVICE_UNAVAILABLE,
                  "only the CPU can tell the size of '%s'",
                  model.slots[slot].name);
    uint64_t bytes = tensors.bytes(slot);
    void *memory = nullptr;
    NN_TRY(device.call(device.driver.allocate, device.handle,
                       std::max<uint64_t>(bytes, 1), &memory));
    if (!memory)
      return fail(NN_DEVICE_FAILED, "the driver allocated no memory");
    arguments[i] = {sizeof(nn_driver_tensor),
                    model.slots[slot].dtype,
                    model.slots[slot].rank,
                    tensors.shape(slot).data(),
                    memory,
                    bytes};
    if (isInput && bytes > 0)
      NN_TRY(device.call(device.driver.copy_to_device, device.handle, memory,
                         tensors.data(slot), bytes));
  }
  return device.call(device.driver.execute, device.handle,
                     compilation.program(step).handle, arguments.data(),
                     arguments.data() + planned.input_count);
}

nn_status DirectLanes::download(uint32_t step, const nn_driver_tensor &output,
                                void *destination) {
  DirectDevice &device = compilation.deviceOf(step);
  return output.bytes == 0
             ? NN_OK
             : device.call(device.driver.copy_from_device, device.handle,
                           output.memory, destination, output.bytes);
}

nn_status DirectLanes::collect(uint32_t step,
                               std::span<const nn_driver_tensor> outputs) {
  DirectCompilation::Program &program = compilation.program(step);
  bool isDue = program.wasWrong || program.runs < checkedFirstRuns ||
               program.runs % runsBetweenChecks == 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    void *data = tensors.data(model.steps[step].outputs[i]);
    NN_TRY(download(step, outputs[i], data));
    isDue |= !Elements(outputs[i].dtype, data, outputs[i].bytes).areAllFinite();
  }
  isDue &= compilation.hasCpuVersion(step);
  if (isDue)
    NN_TRY(check(step, outputs));
  ++program.runs;
  report.setRoute(step, NN_TRANSPORT_DIRECT, /*isChecked=*/isDue);
  return NN_OK;
}

/// The CPU computes in place, so the arena needs room for only one more output.
nn_status DirectLanes::check(uint32_t step,
                             std::span<const nn_driver_tensor> outputs) {
  NN_TRY(cpu.runOnCopies(compilation.region(step).run, step,
                         tensors.inputsOf(step), tensors.outputsOf(step)));
  for (size_t i = 0; i < outputs.size(); ++i) {
    uint32_t slot = model.steps[step].outputs[i];
    Buffer copy;
    NN_TRY(copy.allocate(outputs[i].bytes));
    NN_TRY(download(step, outputs[i], copy.data()));
    Elements got(outputs[i].dtype, copy.data(), copy.size()),
        expected(outputs[i].dtype, tensors.data(slot), copy.size());
    ErrorBound allowed = compilation.deviceOf(step).tolerances.errorBound(
        outputs[i].dtype, expected);
    for (size_t index = 0; index < got.size(); ++index) {
      if (allowed.admits(got, expected, index))
        continue;
      compilation.program(step).wasWrong = true;
      return fail(NN_DEVICE_FAILED,
                  "the result check found a mismatch at element %zu of '%s'",
                  index, model.slots[slot].name);
    }
    copyBytes(tensors.data(slot), copy.data(), copy.size());
  }
  return NN_OK;
}

} // namespace nn::runtime
