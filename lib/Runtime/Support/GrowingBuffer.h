#ifndef NN_RUNTIME_SUPPORT_GROWINGBUFFER_H
#define NN_RUNTIME_SUPPORT_GROWINGBUFFER_H

#include "Buffer.h"

#include <algorithm>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif
#endif

namespace nn::runtime {

/// Memory for a tensor of dynamic size. It never shrinks, so a run at a size
/// that it has seen allocates nothing. AddressSanitizer sees only the bytes
/// that were last asked for.
class GrowingBuffer {
public:
  /// Null if there is no memory. The contents are undefined.
  void *resize(uint64_t bytes) noexcept {
    if (!holds(bytes) && !grow(bytes, /*keptBytes=*/0)) [[unlikely]]
      return nullptr;
    return expose(bytes);
  }

  /// The same, but it keeps the contents, even if it fails.
  void *reserve(uint64_t bytes) noexcept {
    if (!holds(bytes) && !grow(bytes, memory.size())) [[unlikely]]
      return nullptr;
    return expose(bytes);
  }

private:
  bool holds(uint64_t bytes) const {
    return bytes <= memory.size() && memory.data();
  }

  /// After the first time with room to spare, since a loop or a text may go on
  /// growing a little at a time.
  [[gnu::noinline]] bool grow(uint64_t bytes, uint64_t keptBytes) noexcept {
    constexpr uint64_t leastBytes = 64 << 10;
    uint64_t ample =
        memory.data() && !isBareMetal
            ? std::max<uint64_t>(memory.size() + memory.size() / 2, leastBytes)
            : 0;
    return (ample > bytes && replace(ample, keptBytes)) ||
           replace(bytes, keptBytes);
  }

  bool replace(uint64_t bytes, uint64_t keptBytes) noexcept {
    Buffer larger;
    if (larger.allocate(bytes) != NN_OK)
      return false;
    copyBytes(larger.data(), expose(memory.size()), keptBytes);
    memory = std::move(larger);
    return true;
  }

  void *expose([[maybe_unused]] uint64_t bytes) const {
#ifdef ASAN_POISON_MEMORY_REGION
    ASAN_UNPOISON_MEMORY_REGION(memory.data(), bytes);
    ASAN_POISON_MEMORY_REGION(memory.data() + bytes, memory.size() - bytes);
#endif
    return memory.data();
  }

  Buffer memory;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_GROWINGBUFFER_H
