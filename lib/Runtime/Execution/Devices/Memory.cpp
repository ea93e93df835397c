#include "Memory.h"

#include "Runtime/Support/Error.h"

namespace nn::runtime {

nn_status Memory::fetch() {
  if (isOnHost)
    return NN_OK;
  if (!isOnDevice)
    return fail(
        NN_INVALID_STATE,
        "the memory holds nothing: write it, or make it the output of a run");
  NN_TRY(explain("the memory's only copy is on its device",
                 session->download(handle, host.data(), host.size())));
  isOnHost = true;
  return NN_OK;
}

void Memory::leaveDevice() {
  if (session)
    session->release(handle);
  session.reset();
  handle = nullptr;
  isOnDevice = false;
}

MemoryClaim::~MemoryClaim() {
  for (size_t slot = 0; slot < claimedSlots; ++slot)
    if (Memory *memory = deviceMemory(slot))
      memory->isInUse = false;
}

nn_status MemoryClaim::acquire(const ModelTables &model) {
  for (; claimedSlots < memories.size(); ++claimedSlots)
    if (Memory *memory = deviceMemory(claimedSlots);
        memory && memory->isInUse.exchange(true))
      return fail(
          NN_INVALID_STATE,
          "the device memory of '%s' is in use by another binding, run or call",
          model.slots[claimedSlots].name);

  for (uint32_t slot = 0; slot < memories.size(); ++slot) {
    Memory *memory = deviceMemory(slot);
    if (!memory || slot >= model.header.input_count)
      continue;
    if (!memory->isOnDevice)
      NN_TRY(explain(model.slots[slot].name, memory->fetch()));
  }
  // A device that takes an output over says otherwise when the run ends.
  for (size_t slot = model.header.input_count; slot < memories.size(); ++slot) {
    if (Memory *memory = deviceMemory(slot)) {
      memory->isOnHost = true;
      memory->isOnDevice = false;
    }
  }
  return NN_OK;
}

nn_status fetchSharedInputs(const BoundMemories &memories,
                            const ModelTables &model, const Plan &plan) {
  for (uint32_t slot = 0; slot < model.header.input_count; ++slot)
    if (Memory *memory = memories[slot].get();
        memory && !memory->isOnHost &&
        !model.isUsedOnlyBy(memory->device, slot, plan))
      NN_TRY(explain(model.slots[slot].name, memory->fetch()));
  return NN_OK;
}

void MemoryClaim::discardOutputs(const ModelTables &model) const {
  for (size_t slot = model.header.input_count; slot < memories.size(); ++slot)
    if (Memory *memory = deviceMemory(slot))
      memory->isOnHost = memory->isOnDevice = false;
}

} // namespace nn::runtime
