// Where the GPU shares the host's memory, buffers are mapped and a copy is a
// memcpy. A card's own memory is reached through one staging buffer.

#include "VulkanDevice.h"

#include <algorithm>
#include <cstring>

namespace nn::runtime::vulkan {

nn_status Device::makeBuffer(uint64_t bytes, Use use, Buffer &made) {
  constexpr const char *what = "allocate memory";
  NN_TRY(checkGpuLimit("allocations", allocationCount + 1,
                       properties.limits.maxMemoryAllocationCount));
  Buffer buffer;
  buffer.bytes = bytes;
  NN_TRY(make(vk->buffers, {.size = bytes}, buffer.buffer, what));
  MemoryRequirements needs{};
  vk->getRequirements(get(), buffer.buffer.handle, &needs);

  using Types = PhysicalDeviceMemoryProperties;
  constexpr uint32_t own = Types::onDevice, seen = Types::visibleAndCoherent;
  // The host can see some of a card's memory too, but reads it very slowly.
  bool isCard = properties.deviceType == PhysicalDeviceProperties::Discrete;
  uint32_t wanted = use == Use::Staging ? seen : isCard ? own : own | seen;
  // Vulkan promises a type for `seen`, and one for `own`.
  for (uint32_t flags : {wanted & seen ? wanted | Types::cached : wanted,
                         wanted, use == Use::Staging ? seen : own}) {
    for (uint32_t type = 0; type < memoryTypes.memoryTypeCount; ++type) {
      if (!(needs.memoryTypeBits >> type & 1) ||
          flags & ~memoryTypes.memoryTypes[type].flags)
        continue;
      NN_TRY(make(vk->memories, {.size = needs.size, .memoryType = type},
                  buffer.memory, what));
      Handle memory = buffer.memory.handle;
      NN_TRY(
          check(vk->bindMemory(get(), buffer.buffer.handle, memory, 0), what));
      void *mapped = nullptr;
      if (flags & seen)
        NN_TRY(check(vk->map(get(), memory, 0, bytes, 0, &mapped), what));
      buffer.mapped = static_cast<char *>(mapped);
      made = std::move(buffer);
      ++allocationCount;
      return NN_OK;
    }
  }
  return fail(NN_DEVICE_FAILED, "Vulkan has no memory for a storage buffer");
}

nn_status Device::allocateExactly(uint64_t bytes, void *&memory) {
  auto buffer = std::make_unique<Buffer>();
  NN_TRY(makeBuffer(bytes, Use::Kernels, *buffer));
  memory = buffer.release();
  return NN_OK;
}

void Device::release(void *memory) {
  delete static_cast<Buffer *>(memory);
  --allocationCount;
  ++releaseCount;
}

nn_status Device::transfer(GpuAddress address, const char *source, char *target,
                           uint64_t bytes) {
  constexpr uint64_t stagingBytes = 4 << 20;
  if (!staging.mapped)
    NN_TRY(makeBuffer(stagingBytes, Use::Staging, staging));
  Handle near = staging.buffer.handle,
         far = static_cast<Buffer *>(address.memory)->buffer.handle;
  for (uint64_t done = 0; done < bytes; done += stagingBytes) {
    uint64_t count = std::min(bytes - done, stagingBytes),
             offset = address.offset + done;
    BufferCopy piece{source ? 0 : offset, source ? offset : 0, count};
    NN_TRY(begin(copying));
    vk->copy(copying.buffer, source ? near : far, source ? far : near, 1,
             &piece);
    addBarrier(copying);
    NN_TRY(end(copying));
    if (source)
      std::memcpy(staging.mapped, source + done, count);
    NN_TRY(submit(copying));
    if (target)
      std::memcpy(target + done, staging.mapped, count);
  }
  return NN_OK;
}

nn_status Device::upload(GpuAddress target, const void *source,
                         uint64_t bytes) {
  char *mapped = static_cast<Buffer *>(target.memory)->mapped;
  if (!mapped)
    return transfer(target, static_cast<const char *>(source), nullptr, bytes);
  std::memcpy(mapped + target.offset, source, bytes);
  return NN_OK;
}

nn_status Device::download(GpuAddress source, void *target, uint64_t bytes) {
  const char *mapped = static_cast<Buffer *>(source.memory)->mapped;
  if (!mapped)
    return transfer(source, nullptr, static_cast<char *>(target), bytes);
  std::memcpy(target, mapped + source.offset, bytes);
  return NN_OK;
}

} // namespace nn::runtime::vulkan
