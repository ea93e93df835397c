#include "DeviceRunner.h"

#include "Error.h"

namespace nn::runtime {

DeviceRunner::DeviceRunner(const Compilation &compilation, uint32_t device,
                           Tensors &tensors)
    : compilation(compilation), model(compilation.model()), device(device),
      tensors(tensors), memories(model.slots.size()) {
  size_t mostArguments = 0;
  for (const Step &step : model.steps)
    mostArguments =
        std::max(mostArguments, size_t(step.input_count) + step.output_count);
  arguments = std::vector<nn_driver_tensor>(mostArguments);
}

void DeviceRunner::beginRun() {
  if (!session || session->isLost()) {
    releaseMemory();
    session.reset();
    session = compilation.session(device);
  }
  forgetContents();
}

void DeviceRunner::forgetContents() {
  for (Memory &memory : memories)
    memory.contents = Contents::Stale;
}

void DeviceRunner::releaseMemory() {
  if (!session)
    return;
  for (Memory &memory : memories) {
    session->release(memory.handle);
    memory = {};
  }
}

nn_status DeviceRunner::run(uint32_t index, nn_fault fault) {
  NN_TRY(session->checkReady(index));
  const Step &step = model.steps[index];
  nn_driver_tensor *next = arguments.data();
  for (uint32_t slot : step.inputSlots()) {
    NN_TRY(describeArgument(slot, *next++));
    NN_TRY(sendInput(slot));
  }
  const nn_driver_tensor *outputs = next;
  for (uint32_t slot : step.outputSlots())
    NN_TRY(describeArgument(slot, *next++));

  nn_status status = session->execute(index, fault, arguments.data(), outputs);
  // A real failure can come half-way through the copy back.
  if (status != NN_OK && (fault == NN_FAULT_ERROR || fault == NN_FAULT_LOST))
    for (uint32_t slot : step.outputSlots())
      scribble(tensors.data(slot), tensors.bytes(slot));
  return status == NN_OK ? collectOutputs(step) : status;
}

nn_status DeviceRunner::describeArgument(uint32_t slot,
                                         nn_driver_tensor &argument) {
  int64_t bytes = tensors.bytes(slot);
  if (bytes == NN_DYNAMIC)
    return fail(NN_DEVICE_UNAVAILABLE,
                "the size of '%s' depends on data, which only the CPU allows",
                model.slots[slot].name);
  Memory &memory = memories[slot];
  uint64_t needed = std::max<int64_t>(bytes, 1);
  if (memory.capacity < needed) {
    session->release(memory.handle);
    memory = {};
    NN_TRY(session->allocate(needed, memory.handle));
    memory.capacity = needed;
  }
  argument = {.struct_size = sizeof argument,
              .dtype = model.slots[slot].dtype,
              .rank = model.slots[slot].rank,
              .dims = tensors.shape(slot).data(),
              .memory = memory.handle,
              .bytes = uint64_t(bytes)};
  return NN_OK;
}

nn_status DeviceRunner::sendInput(uint32_t slot) {
  Memory &memory = memories[slot];
  if (memory.contents != Contents::Stale)
    return NN_OK;
  NN_TRY(
      session->upload(memory.handle, tensors.data(slot), tensors.bytes(slot)));
  memory.contents = Contents::SameAsHost;
  return NN_OK;
}

nn_status DeviceRunner::collectOutputs(const Step &step) {
  auto staysHere = [&](uint32_t slot) {
    return (model.slots[slot].flags & NN_SLOT_DEVICE_RESIDENT) &&
           tensors.bytes(slot) > 0;
  };
  for (uint32_t slot : step.outputSlots())
    if (!staysHere(slot))
      NN_TRY(session->download(memories[slot].handle, tensors.data(slot),
                               tensors.bytes(slot)));
  // Only now can nothing fail, and leave the outputs to the CPU.
  for (uint32_t slot : step.outputSlots())
    memories[slot].contents =
        staysHere(slot) ? Contents::OnlyCopy : Contents::SameAsHost;
  return NN_OK;
}

nn_status DeviceRunner::fetchInputs(uint32_t step) {
  for (uint32_t slot : model.steps[step].inputSlots()) {
    Memory &memory = memories[slot];
    if (memory.contents != Contents::OnlyCopy)
      continue;
    NN_TRY(session->download(memory.handle, tensors.data(slot),
                             tensors.bytes(slot)));
    memory.contents = Contents::SameAsHost;
  }
  return NN_OK;
}

bool DeviceRunner::lostInputsFrom(uint32_t step) const {
  if (!session->isLost())
    return false;
  for (; step < model.steps.size(); ++step)
    for (uint32_t slot : model.steps[step].inputSlots())
      if (memories[slot].contents == Contents::OnlyCopy)
        return true;
  return false;
}

} // namespace nn::runtime
