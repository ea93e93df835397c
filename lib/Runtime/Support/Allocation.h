// The core's memory. It never throws, and needs no C++ library.
#ifndef NN_RUNTIME_SUPPORT_ALLOCATION_H
#define NN_RUNTIME_SUPPORT_ALLOCATION_H

#include <cstddef>
#include <cstdint>

namespace nn::runtime {

/// Uninitialised, and not null even for zero bytes. If it is null, the thread's
/// error says how much was missing.
void *allocateBytes(uint64_t bytes, size_t alignment);
void releaseBytes(void *memory);

/// `new` gives null for a class of this kind, if there is no memory.
template <size_t alignment = alignof(std::max_align_t)>
struct Allocated {
  static void *operator new(size_t bytes) noexcept {
    return allocateBytes(bytes, alignment);
  }
  static void operator delete(void *memory) { releaseBytes(memory); }
};

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_ALLOCATION_H
