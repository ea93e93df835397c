#ifndef NN_RUNTIME_EXECUTION_DEVICES_MEMORY_H
#define NN_RUNTIME_EXECUTION_DEVICES_MEMORY_H

#include "DeviceCompilation.h"
#include "Runtime/Support/Buffer.h"
#include "Runtime/Support/Shared.h"

namespace nn::runtime {

/// What an nn_memory is: bytes on the host and, for device memory, a twin on a
/// device.
struct Memory {
  Memory() = default;
  ~Memory() { leaveDevice(); }
  Memory(const Memory &) = delete;
  Memory &operator=(const Memory &) = delete;

  /// Makes the host's bytes current.
  nn_status fetch();
  void leaveDevice();

  std::span<std::byte> host;
  std::shared_ptr<void> hostOwner;
  bool isWritable = true;
  bool isOnHost = true;

  // The rest is for device memory.
  Shared<const Compilation> compilation;
  int32_t device = NN_CPU_DEVICE;
  uint32_t dtype = 0;
  std::shared_ptr<DeviceSession> session;
  void *handle = nullptr;
  bool isOnDevice = false;
  std::atomic<bool> isInUse = false;
};

/// The memories that are bound to an execution, by slot. They are null for a
/// plain buffer.
using BoundMemories = std::vector<std::shared_ptr<Memory>>;

/// Copies to the host the inputs that the plan reads off their device.
nn_status fetchSharedInputs(const BoundMemories &memories,
                            const ModelTables &model, const Plan &plan);

/// Has a run's device memories to itself.
class MemoryClaim {
public:
  explicit MemoryClaim(const BoundMemories &memories) : memories(memories) {}
  ~MemoryClaim();

  nn_status acquire(const ModelTables &model);
  /// After a failed run, the outputs hold nothing.
  void discardOutputs(const ModelTables &model) const;

private:
  Memory *deviceMemory(size_t slot) const {
    return memories[slot] && memories[slot]->compilation ? memories[slot].get()
                                                         : nullptr;
  }

  const BoundMemories &memories;
  size_t claimedSlots = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_MEMORY_H
