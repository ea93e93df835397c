#ifndef NN_RUNTIME_SUPPORT_BUFFER_H
#define NN_RUNTIME_SUPPORT_BUFFER_H

#include "Allocation.h"
#include "Error.h"

#include <cstddef>
#include <cstring>
#include <memory>

namespace nn::runtime {

/// Uninitialised memory at NN_ALIGNMENT. Its address is not null even if it was
/// made with zero bytes.
class Buffer {
public:
  Buffer() = default;
  /// Throws std::bad_alloc, so it is not for the core.
  explicit Buffer(uint64_t size);

  /// For an empty buffer.
  nn_status allocate(uint64_t size) {
    memory.reset(static_cast<std::byte *>(allocateBytes(size, NN_ALIGNMENT)));
    bytes = memory ? size : 0;
    return memory ? NN_OK : NN_OUT_OF_MEMORY;
  }

  std::byte *data() const { return memory.get(); }
  size_t size() const { return bytes; }

private:
  struct Free {
    void operator()(std::byte *memory) const { releaseBytes(memory); }
  };

  std::unique_ptr<std::byte, Free> memory;
  size_t bytes = 0;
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
