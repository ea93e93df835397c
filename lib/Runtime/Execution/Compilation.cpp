#include "Compilation.h"

#include "Lanes.h"
#include "Runtime/Model/WeightsFile.h"
#include "Runtime/Platform/CpuFeatures.h"
#include "ThreadPool.h"
#include "nn/Runtime/Platform/Paths.h"

namespace nn::runtime {

nn_status Compilation::load(const nn_model *source) {
  cpuFeatures = hostCpuFeatures();
  return tables.load(source);
}

nn_status Compilation::checkOpen() const {
  if (state == State::Open)
    return NN_OK;
  return fail(NN_INVALID_STATE, "the compilation cannot change after "
                                "nn_compilation_finish: create another");
}

nn_status Compilation::checkFinished() const {
  if (state == State::Finished)
    return NN_OK;
  return fail(NN_INVALID_STATE, "%s",
              state == State::Open
                  ? "the compilation needs nn_compilation_finish first"
                  : "the compilation failed to finish: create another");
}

nn_status Compilation::setMode(nn_mode newMode) {
  if (newMode != NN_MODE_CPU_ONLY && newMode != NN_MODE_FALLBACK &&
      newMode != NN_MODE_NO_FALLBACK)
    return fail(NN_INVALID_ARGUMENT, "%d is not a mode", newMode);
  mode = newMode;
  return NN_OK;
}

nn_status Compilation::setWeightsFile(const char *path) {
  if (!tables.header.weights_file)
    return fail(NN_INVALID_ARGUMENT, "model '%s' holds its own weights",
                tables.header.name);
  if constexpr (hasOperatingSystem)
    NN_TRY(readWeights(tables.header, path, separateWeights));
  tables.header.weights = separateWeights.get();
  return NN_OK;
}

nn_status Compilation::finish() {
  state = State::Invalid;
  NN_TRY(findWeights());
  NN_TRY(chooseVariant());
  NN_TRY(chooseThreads());
  NN_TRY(startDevices());
  NN_TRY(checkSteps());
  state = State::Finished;
  return NN_OK;
}

nn_status Compilation::findWeights() {
  if (!tables.header.weights_file || tables.header.weights)
    return NN_OK;
  if constexpr (!hasOperatingSystem)
    return fail(NN_BAD_MODEL, "separate weights need a file system");
  else
    NN_TRY(readWeightsBeside(tables.header, ownProgramPath(), separateWeights));
  tables.header.weights = separateWeights.get();
  return NN_OK;
}

nn_status Compilation::chooseVariant() {
  for (const CpuVariant &variant : tables.variants) {
    if ((variant.cpu_features & ~cpuFeatures) == 0 &&
        enableCpuFeatures(variant.cpu_features)) {
      chosenVariant = &variant;
      return NN_OK;
    }
  }
  uint64_t missing = tables.variants.back().cpu_features & ~cpuFeatures;
  return fail(NN_UNSUPPORTED_CPU,
              "model '%s' needs a CPU with %s: compile it without --cpu for "
              "code that runs anywhere",
              tables.header.name,
              isBareMetal ? "more features" : cpuFeatureNames(missing).data());
}

nn_status Compilation::chooseThreads() {
  uint32_t &count = threadOptions.count;
  if (threadOptions.parallelFor || count == 1)
    return NN_OK;
  uint32_t most = 1;
  if constexpr (hasOperatingSystem) {
    sharedPool = ThreadPool::shared();
    if (!sharedPool)
      return NN_OUT_OF_MEMORY;
    most = sharedPool->size();
  }
  if (count == 0 || count > most)
    count = most;
  if (count == 1)
    sharedPool = nullptr;
  return NN_OK;
}

nn_status Compilation::checkPrepared(uint32_t step) const {
  return lacksDriver(tables.devices[tables.steps[step].device].driver_name);
}

nn_status Compilation::checkSteps() const {
  for (const Entry &entry : tables.entries)
    for (uint32_t index = 0; index < entry.planList.size(); ++index)
      for (const Plan &plan = entry.planList[index];
           uint32_t step : plan.steps())
        if (nn_status status = fixedPlan(entry).value_or(index) == index
                                   ? checkStep(step)
                                   : NN_OK)
          return fail(status, "step %u on '%s': %s", step - plan.first_step,
                      tables.deviceName(tables.steps[step]), nn_last_error());
  return NN_OK;
}

nn_status Compilation::checkStep(uint32_t step) const {
  if (!usesDevice(step))
    return hasCpuVersion(step)
               ? NN_OK
               : fail(NN_DEVICE_UNAVAILABLE, "the device is switched off, and "
                                             "the step has no CPU version");
  nn_status status = checkPrepared(step);
  if (status == NN_OK)
    return NN_OK;
  const char *obstacle = whyNoFallback(step, status);
  return obstacle ? fail(status, "%s%s", nn_last_error(), obstacle) : NN_OK;
}

const char *Compilation::whyNoFallback(uint32_t step, nn_status failure) const {
  if (failure == NN_INVALID_ARGUMENT || failure == NN_OUTPUT_TOO_SMALL)
    return "";
  if (mode == NN_MODE_NO_FALLBACK)
    return " (fallback is switched off)";
  if (!hasCpuVersion(step))
    return " (the step has no CPU version)";
  return nullptr;
}

Lanes *Compilation::createLanes(const RunParts &parts) const {
  return new Lanes(*this, parts);
}

} // namespace nn::runtime
