#include "ResultChecker.h"

#include "Runtime/Model/Hash.h"

namespace nn::runtime {

using Downloads = DeviceRunner::Downloads;

/// Zero is an empty place in a CheckHistory.
static uint64_t notZero(uint64_t hash) { return hash | uint64_t(1) << 63; }

uint64_t ResultChecker::hashOfShapes(uint32_t step) const {
  uint64_t hash = 0;
  for (auto slots :
       {model.steps[step].inputSlots(), model.steps[step].outputSlots()})
    for (uint32_t slot : slots) {
      Shape shape = tensors.shape(slot);
      hash = hashBytes(shape.data(), shape.size_bytes(), hash);
    }
  return notZero(hash);
}

uint64_t ResultChecker::hashOf(std::span<const uint32_t> slots) const {
  uint64_t hash = 0;
  for (uint32_t slot : slots) {
    Shape shape = tensors.shape(slot);
    hash = hashBytes(shape.data(), shape.size_bytes(), hash + slot);
    hash = hashBytes(tensors.data(slot), tensors.bytes(slot), hash);
  }
  return notZero(hash);
}

std::optional<uint64_t> ResultChecker::hashOfRun(uint32_t step) {
  if (model.steps[step].isInLoop)
    return std::nullopt;
  if (!runHash && areGivenOnHost)
    runHash = hashOf(tensors.entry->givenSlots);
  return runHash;
}

nn_status ResultChecker::findIfDue(uint32_t step, DeviceRunner &device,
                                   bool &isDue) {
  StepRecord &record = compilation.record(step);
  CheckHistory &history = device.history(step);
  isDue = true;
  if (record.wasWrong ||
      record.inconclusiveChecks >= StepRecord::tooManyInconclusive ||
      !history.covers(hashOfShapes(step), tensors.bytesOfStep(step)))
    return NN_OK;
  if (!history.isProven()) {
    // An input that has matched before has nothing new to show.
    if (!history.acceptsRepeats())
      return NN_OK;
    std::optional<uint64_t> run = hashOfRun(step);
    if (!run || !history.hasMatchedOn(*run)) {
      NN_TRY(device.fetchInputs(step));
      if (!history.hasMatchedOn(hashOf(model.steps[step].inputSlots())))
        return NN_OK;
    }
  }
  std::optional<double> share = compilation.checks().share;
  isDue =
      share ? record.sampler.isInShare(*share) : record.sampler.claimCheck();
  return NN_OK;
}

nn_status ResultChecker::runOnCpu(uint32_t step, DeviceRunner &device,
                                  Check &check) {
  NN_TRY(device.fetchInputs(step));
  int64_t start = now();
  nn_status status = comparator.computeExpected(step);
  check.cpuTime = std::max<int64_t>(now() - start, 1);
  return status == NN_INVALID_ARGUMENT ? status
                                       : explain("in the result check", status);
}

nn_status ResultChecker::begin(uint32_t step, DeviceRunner &device,
                               bool wantsCpuTime, Check &check) {
  if (!compilation.checks().areOn || !compilation.region(step).run)
    return NN_OK;
  // On every run, so that a sampled one allocates nothing.
  NN_TRY(comparator.makeRoom(step));
  bool isDue = wantsCpuTime;
  if (!isDue)
    NN_TRY(findIfDue(step, device, isDue));
  check.start = now();
  check.downloads = isDue ? Downloads::All : Downloads::Floats;
  return isDue ? runOnCpu(step, device, check) : NN_OK;
}

/// A tensor of one value, such as zeros, hides most faults of indexing.
static bool isInformative(const void *data, uint64_t bytes, size_t width) {
  return bytes == width ||
         (bytes > 0 &&
          std::memcmp(data, static_cast<const std::byte *>(data) + width,
                      bytes - width) != 0);
}

void ResultChecker::recordMatch(uint32_t step, CheckHistory &history) {
  std::span<const uint32_t> inputs = model.steps[step].inputSlots();
  bool informs = std::ranges::any_of(inputs, [&](uint32_t slot) {
    return isInformative(tensors.data(slot), tensors.bytes(slot),
                         nn_dtype_bytes(model.slots[slot].dtype));
  });
  history.addShapes(hashOfShapes(step), tensors.bytesOfStep(step));
  history.addMatch(hashOf(inputs), informs);
  if (std::optional<uint64_t> run = hashOfRun(step))
    history.remember(*run);
}

nn_status ResultChecker::finish(uint32_t step, DeviceRunner &device,
                                Check &check) {
  if (check.downloads == Downloads::Needed)
    return NN_OK;
  StepRecord &record = compilation.record(step);
  const Step &planned = model.steps[step];
  if (!check.cpuTime) {
    if (std::ranges::all_of(planned.outputSlots(), [&](uint32_t slot) {
          return Elements(model.slots[slot].dtype, tensors.data(slot),
                          tensors.bytes(slot))
              .areAllFinite();
        })) {
      record.sampler.earn(now() - check.start);
      return NN_OK;
    }
    NN_TRY(device.fetchOutputs(step));
    NN_TRY(runOnCpu(step, device, check));
  }

  ResultComparator::Verdict verdict =
      comparator.compare(step, !record.wasWrong);
  DeviceHealth &health = compilation.device(planned.device).health;
  ++health.checks;
  if (verdict == ResultComparator::Verdict::Right) {
    check.hasMatched = true;
    recordMatch(step, device.history(step));
    record.sampler.charge(now() - check.start);
    return NN_OK;
  }
  if (verdict == ResultComparator::Verdict::Wrong) {
    record.wasWrong = true;
    ++health.mismatches;
    return device.countFailure(
        explain("the result check found a mismatch", NN_DEVICE_FAILED));
  }
  // The CPU's outputs are the safer ones, but the device is not to blame.
  device.history(step).startAgain();
  // An odd NaN may pass, but any other cause is in the step's ordinary inputs.
  record.inconclusiveChecks +=
      verdict == ResultComparator::Verdict::Inconclusive
          ? 1
          : StepRecord::tooManyInconclusive;
  if (verdict == ResultComparator::Verdict::Inconclusive && !record.wasWrong &&
      compilation.whyNoFallback(step, NN_DEVICE_FAILED))
    return NN_OK;
  return explain("the result check cannot tell whether the device is right",
                 NN_DEVICE_FAILED);
}

} // namespace nn::runtime
