#include "DeviceRunner.h"

#include <cstdio>
#include <utility>

namespace nn::runtime {

DeviceRunner::DeviceRunner(const DeviceCompilation &compilation,
                           uint32_t device, Tensors &tensors)
    : owner(compilation.device(device)), model(compilation.model()),
      device(device), tensors(tensors), memories(model.slots.size()) {
  size_t mostArguments = 0;
  for (const Step &step : model.steps)
    mostArguments =
        std::max(mostArguments, size_t(step.input_count) + step.output_count);
  arguments = std::vector<nn_driver_tensor>(mostArguments);
  isDownloaded = std::vector<uint8_t>(mostArguments);
}

void DeviceRunner::beginRun(Endpoint *burst, int64_t runDeadline,
                            bool mayWait) {
  endpoint = burst ? burst : &ownEndpoint;
  if (std::exchange(hasRunAStep, false))
    forgetContents();
  firstFailure[0] = '\0';
  isLossKnown = false;
  admission = owner.health.admit();
  if (isQuarantined())
    return;
  owner.retry(halfwayTo(runDeadline), mayWait);
  if (!session || session->isLost()) {
    releaseMemory();
    ownEndpoint.channel.reset();
    ownEndpoint.session.reset();
    const DeviceSession *lost = session.get();
    session.reset();
    session = owner.session(halfwayTo(runDeadline), mayWait);
    isLossKnown = !mayWait && session.get() == lost;
  }
}

const char *DeviceRunner::findObstacle(const Plan &plan) {
  if (isQuarantined())
    return quarantinedText;
  if (!session)
    return "the device was lost, and is being prepared again";
  const char *obstacle = session->findObstacle(plan);
  if (obstacle && session->isLost() && !isLossKnown)
    countFailure(fail(NN_DEVICE_LOST, "%s", obstacle));
  return obstacle;
}

nn_status DeviceRunner::borrow(const BoundMemories &bound) {
  bool isUsable = !isQuarantined();
  for (uint32_t slot = 0; slot < bound.size(); ++slot) {
    Memory *lender = bound[slot].get();
    if (!lender || lender->device != int32_t(device))
      continue;
    if (!isUsable || lender->session != session) {
      NN_TRY(explain(model.slots[slot].name, lender->fetch()));
      lender->leaveDevice();
    }
    if (!isUsable)
      continue;
    lender->session = session;
    session->release(memories[slot].handle);
    Contents contents = !lender->isOnDevice ? Contents::Stale
                        : lender->isOnHost  ? Contents::SameAsHost
                                            : Contents::OnlyCopy;
    memories[slot] = {
        lender->handle,
        lender->handle ? std::max<uint64_t>(lender->host.size(), 1) : 0,
        contents, lender};
    hasBorrowed = true;
  }
  return NN_OK;
}

nn_status DeviceRunner::fetchBorrowedInputs() {
  for (uint32_t slot = 0; slot < model.header.input_count; ++slot)
    NN_TRY(fetch(slot));
  return NN_OK;
}

bool DeviceRunner::staysHere(uint32_t slot) const {
  return tensors.bytes(slot) > 0 &&
         (memories[slot].lender
              ? model.isUsedOnlyBy(device, slot, *tensors.plan)
              : model.slots[slot].flags & NN_SLOT_DEVICE_RESIDENT);
}

void DeviceRunner::endRun() {
  if (std::exchange(hasBorrowed, false)) {
    for (Place &memory : memories) {
      if (!memory.lender)
        continue;
      memory.lender->handle = memory.handle;
      memory.lender->isOnDevice = memory.contents != Contents::Stale;
      memory.lender->isOnHost = memory.contents != Contents::OnlyCopy;
      memory = {};
    }
  }
  if (firstFailure[0])
    owner.health.recordFailure(admission, firstFailure);
  else if (hasRunAStep)
    owner.health.recordSuccess(admission);
}

nn_status DeviceRunner::countFailure(nn_status status) {
  if (status != NN_OK && status != NN_INVALID_ARGUMENT && !firstFailure[0])
    std::snprintf(firstFailure, sizeof firstFailure, "%s", nn_last_error());
  return status;
}

void DeviceRunner::forgetOutputs(uint32_t step) {
  for (uint32_t slot : model.steps[step].outputSlots())
    forget(slot);
}

void DeviceRunner::carry(uint32_t argument, uint32_t next) {
  forget(argument);
  if (model.slots[next].flags & NN_SLOT_DEVICE_RESIDENT)
    std::swap(memories[argument], memories[next]);
}

void DeviceRunner::forgetContents() {
  for (Place &memory : memories)
    memory.contents = Contents::Stale;
}

void DeviceRunner::releaseMemory() {
  if (!session)
    return;
  for (Place &memory : memories) {
    session->release(memory.handle);
    memory = {};
  }
}

nn_status DeviceRunner::checkReady(uint32_t step) {
  // Skipping a step that was never prepared costs nothing, so it is no reason
  // to give up the others.
  if (nn_status status = session->checkReady(step))
    return session->isLost() ? countFailure(status) : status;
  for (uint32_t slot : model.steps[step].outputSlots())
    if (tensors.bytes(slot) == NN_DYNAMIC)
      return fail(NN_DEVICE_UNAVAILABLE,
                  "the size of '%s' depends on data, which only the CPU allows",
                  model.slots[slot].name);
  return NN_OK;
}

nn_status DeviceRunner::run(uint32_t step, StepCall &call,
                            Downloads downloads) {
  hasRunAStep = true;
  return countFailure(launch(step, call, downloads));
}

nn_status DeviceRunner::connect() {
  if (endpoint->session == session)
    return NN_OK;
  endpoint->channel.reset();
  endpoint->session.reset();
  NN_TRY(session->openChannel(endpoint->pollNanoseconds, endpoint->channel));
  endpoint->session = session;
  return NN_OK;
}

nn_status DeviceRunner::launch(uint32_t index, StepCall &call,
                               Downloads downloads) {
  NN_TRY(connect());
  const Step &step = model.steps[index];
  nn_driver_tensor *next = arguments.data();
  for (uint32_t slot : step.inputSlots()) {
    NN_TRY(describeArgument(slot, *next++));
    NN_TRY(sendInput(slot));
  }
  for (uint32_t i = 0; i < step.output_count; ++i) {
    uint32_t slot = step.outputs[i];
    NN_TRY(describeArgument(slot, *next++));
    isDownloaded[i] = downloads == Downloads::All || !staysHere(slot) ||
                      (downloads == Downloads::Floats &&
                       findDataType(model.slots[slot].dtype).isFloat());
  }

  call.inputs = {arguments.data(), step.input_count};
  call.outputs = {arguments.data() + step.input_count, step.output_count};
  call.isDownloaded = isDownloaded.data();
  call.channel = endpoint->channel.get();
  nn_status status = session->execute(index, call);
  // A real failure can come half-way through the copy back.
  if (status != NN_OK &&
      (call.fault == NN_FAULT_ERROR || call.fault == NN_FAULT_LOST))
    for (uint32_t slot : step.outputSlots())
      scribble(tensors.data(slot), tensors.bytes(slot));
  return status == NN_OK ? collectOutputs(step) : status;
}

nn_status DeviceRunner::describeArgument(uint32_t slot,
                                         nn_driver_tensor &argument) {
  int64_t bytes = tensors.bytes(slot);
  Place &memory = memories[slot];
  uint64_t needed = std::max<int64_t>(bytes, 1);
  if (memory.capacity < needed) {
    // What has grown once, as a text does, is likely to go on.
    needed += memory.handle ? needed / 2 : 0;
    session->release(memory.handle);
    memory = {.lender = memory.lender};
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
  Place &memory = memories[slot];
  if (memory.contents != Contents::Stale)
    return NN_OK;
  const Revision &revision = tensors.revision(slot);
  uint64_t bytes = tensors.bytes(slot);
  uint64_t kept =
      revision.countKept(std::exchange(memory.revision, 0), memory.heldBytes);
  NN_TRY(session->upload(memory.handle, tensors.data(slot), bytes,
                         std::min(kept, bytes)));
  memory.revision = revision.number;
  memory.heldBytes = bytes;
  memory.contents = Contents::SameAsHost;
  return NN_OK;
}

nn_status DeviceRunner::collectOutputs(const Step &step) {
  for (uint32_t i = 0; i < step.output_count; ++i)
    if (uint32_t slot = step.outputs[i]; isDownloaded[i])
      NN_TRY(session->download(memories[slot].handle, tensors.data(slot),
                               tensors.bytes(slot)));
  // Only now can nothing fail, and leave the outputs to the CPU.
  for (uint32_t i = 0; i < step.output_count; ++i)
    memories[step.outputs[i]].contents =
        isDownloaded[i] ? Contents::SameAsHost : Contents::OnlyCopy;
  return NN_OK;
}

nn_status DeviceRunner::fetch(uint32_t slot) {
  Place &memory = memories[slot];
  if (memory.contents != Contents::OnlyCopy)
    return NN_OK;
  NN_TRY(countFailure(session->download(memory.handle, tensors.data(slot),
                                        tensors.bytes(slot))));
  memory.contents = Contents::SameAsHost;
  return NN_OK;
}

nn_status DeviceRunner::fetchInputs(uint32_t step) {
  for (uint32_t slot : model.steps[step].inputSlots())
    NN_TRY(fetch(slot));
  return NN_OK;
}

nn_status DeviceRunner::fetchSizes(uint32_t step) {
  for (uint32_t slot : model.steps[step].inputSlots())
    if (!findDataType(model.slots[slot].dtype).isFloat())
      NN_TRY(fetch(slot));
  return NN_OK;
}

nn_status DeviceRunner::fetchOutputs(uint32_t step) {
  for (uint32_t slot : model.steps[step].outputSlots())
    NN_TRY(fetch(slot));
  return NN_OK;
}

bool DeviceRunner::lostInputsFrom(uint32_t step) const {
  if (!session || !session->isLost())
    return false;
  for (uint32_t slot = model.header.input_count; slot < model.portCount();
       ++slot)
    if (memories[slot].contents == Contents::OnlyCopy)
      return true;
  for (; step < tensors.plan->first_step + tensors.plan->step_count; ++step)
    for (uint32_t slot : model.steps[step].inputSlots())
      if (memories[slot].contents == Contents::OnlyCopy)
        return true;
  return false;
}

} // namespace nn::runtime
