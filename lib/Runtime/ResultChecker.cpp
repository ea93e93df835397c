#include "ResultChecker.h"

namespace nn::runtime {

static uint64_t padded(uint64_t bytes) {
  return (bytes + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
}

ResultChecker::ResultChecker(const Compilation &compilation, Tensors &tensors,
                             CpuRunner &cpu)
    : compilation(compilation), model(compilation.model()), tensors(tensors),
      cpu(cpu) {}

bool ResultChecker::isDue(uint32_t step, DeviceRunner &device) {
  return compilation.checkedShare() && compilation.region(step).run &&
         (!device.isTrusted(step) || compilation.isSampled(step));
}

nn_status ResultChecker::check(uint32_t step, DeviceRunner &device) {
  nn_status status = compareWithCpu(step);
  device.isTrusted(step) = status == NN_OK;
  DeviceHealth &health = compilation.health(model.steps[step].device);
  ++health.checks;
  if (status != NN_OK)
    device.forgetOutputs(step);
  if (status != NN_DEVICE_FAILED)
    return status;
  ++health.mismatches;
  return device.blame(status);
}

nn_status ResultChecker::compareWithCpu(uint32_t step) {
  std::span<const uint32_t> outputs = model.steps[step].outputSlots();
  uint64_t total = 0;
  for (uint32_t slot : outputs)
    total += padded(tensors.bytes(slot));
  auto *first = static_cast<std::byte *>(deviceResults.resize(total));
  if (!first)
    return fail(NN_OUT_OF_MEMORY, "no memory for the result check");

  std::byte *kept = first;
  for (uint32_t slot : outputs) {
    copyBytes(kept, tensors.data(slot), tensors.bytes(slot));
    kept += padded(tensors.bytes(slot));
  }
  NN_TRY(explain("in the result check", cpu.run(step)));
  const Tolerances &tolerances =
      compilation.tolerances(model.steps[step].device);
  kept = first;
  for (uint32_t slot : outputs) {
    NN_TRY(tolerances.compare(model.slots[slot], kept, tensors.data(slot),
                              tensors.bytes(slot)));
    copyBytes(tensors.data(slot), kept, tensors.bytes(slot));
    kept += padded(tensors.bytes(slot));
  }
  return NN_OK;
}

} // namespace nn::runtime
