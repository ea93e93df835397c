#ifndef NN_RUNTIME_SUPPORT_BUFFER_H
#define NN_RUNTIME_SUPPORT_BUFFER_H

#include "nn/Runtime/model_abi.h"

#include <cstddef>
#include <cstring>
#include <memory>
#include <new>

namespace nn::runtime {

/// Uninitialised memory at NN_ALIGNMENT. Its address is not null even if it was
/// made with zero bytes.
class Buffer {
public:
  Buffer() = default;
  explicit Buffer(uint64_t bytes) : memory(allocate(bytes)), bytes(bytes) {}

  std::byte *data() const { return memory.get(); }
  uint64_t size() const { return bytes; }

private:
  static constexpr std::align_val_t alignment{NN_ALIGNMENT};

  static std::byte *allocate(uint64_t bytes) {
    // Rounding a larger size up to the alignment would wrap around.
    if (bytes > PTRDIFF_MAX)
      throw std::bad_alloc();
    return static_cast<std::byte *>(::operator new(bytes, alignment));
  }

  struct Free {
    void operator()(std::byte *memory) const {
      ::operator delete(memory, alignment);
    }
  };

  std::unique_ptr<std::byte, Free> memory;
  uint64_t bytes = 0;
};

/// memcpy, except that an empty range may be null.
inline void copyBytes(void *destination, const void *source, uint64_t bytes) {
  if (bytes > 0)
    std::memcpy(destination, source, bytes);
}

/// What a failing device leaves behind: NaN in every float type.
inline void scribble(void *data, uint64_t bytes) {
  if (bytes > 0)
    std::memset(data, 0xff, bytes);
}

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_BUFFER_H
