#ifndef NN_RUNTIME_SUPPORT_GROWINGBUFFER_H
#define NN_RUNTIME_SUPPORT_GROWINGBUFFER_H

#include "Buffer.h"

#include <algorithm>

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif

namespace nn::runtime {

/// Memory for a tensor of dynamic size. It never shrinks, so a run at a size
/// that it has seen allocates nothing. AddressSanitizer sees only the bytes
/// that were last asked for.
class GrowingBuffer {
public:
  /// Null if there is no memory. The contents are undefined.
  void *resize(uint64_t bytes) noexcept {
    if (!holds(bytes) && !replace(bytes, /*keptBytes=*/0))
      return nullptr;
    return expose(bytes);
  }

  /// The same, but it keeps the contents, even if it fails. Its second and
  /// later growths in one `run` are geometric, for loops that append.
  void *reserve(uint64_t bytes, uint64_t run) noexcept {
    if (!holds(bytes) && !grow(bytes, run)) [[unlikely]]
      return nullptr;
    return expose(bytes);
  }

private:
  bool holds(uint64_t bytes) const {
    return bytes <= memory.size() && memory.data();
  }

  [[gnu::noinline]] bool grow(uint64_t bytes, uint64_t run) noexcept {
    uint64_t old = memory.size();
    uint64_t ample = run == runOfLastGrowth ? old + old / 2 : 0;
    runOfLastGrowth = run;
    return (ample > bytes && replace(ample, old)) || replace(bytes, old);
  }

  bool replace(uint64_t bytes, uint64_t keptBytes) noexcept {
    try {
      Buffer larger(bytes);
      copyBytes(larger.data(), expose(memory.size()), keptBytes);
      memory = std::move(larger);
      return true;
    } catch (const std::bad_alloc &) {
      return false;
    }
  }

  void *expose([[maybe_unused]] uint64_t bytes) const {
#if __has_feature(address_sanitizer)
    ASAN_UNPOISON_MEMORY_REGION(memory.data(), bytes);
    ASAN_POISON_MEMORY_REGION(memory.data() + bytes, memory.size() - bytes);
#endif
    return memory.data();
  }

  Buffer memory;
  uint64_t runOfLastGrowth = UINT64_MAX;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_GROWINGBUFFER_H
