#include "AllocationCount.h"

static thread_local size_t count = 0;

size_t allocationCount() { return count; }

#if !__has_feature(address_sanitizer)

#include <cerrno>
#include <malloc.h>

// The runtime's core allocates through this. ThreadSanitizer's calls no hook.
extern "C" int posix_memalign(void **memory, size_t alignment,
                              size_t bytes) noexcept {
  ++count;
  *memory = memalign(alignment, bytes);
  return *memory ? 0 : ENOMEM;
}

#endif

#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)

// Sanitizers bring their own operator new, and call this from it.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" void __sanitizer_malloc_hook(const volatile void *, size_t) {
  ++count;
}

#else

#include <cstdlib>
#include <new>

void *operator new(size_t bytes, std::align_val_t alignment) {
  ++count;
  if (void *memory = std::aligned_alloc(size_t(alignment), bytes))
    return memory;
  throw std::bad_alloc();
}

void *operator new(size_t bytes) {
  return operator new(bytes, std::align_val_t(alignof(std::max_align_t)));
}

void operator delete(void *memory) noexcept { std::free(memory); }

void operator delete(void *memory, std::align_val_t) noexcept {
  std::free(memory);
}

#endif
