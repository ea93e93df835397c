#include "Allocation.h"
#include "Error.h"

#include <algorithm>
#include <cstdlib>

namespace nn::runtime {

#ifdef _WIN32
static void *allocateAligned(size_t bytes, size_t alignment) {
  return _aligned_malloc(bytes, alignment);
}
void releaseBytes(void *memory) { _aligned_free(memory); }
#else
static void *allocateAligned(size_t bytes, size_t alignment) {
  void *memory = nullptr;
  return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
}
void releaseBytes(void *memory) { std::free(memory); }
#endif

void *allocateBytes(uint64_t bytes, size_t alignment) {
  if (bytes <= PTRDIFF_MAX)
    if (void *memory = allocateAligned(std::max<size_t>(bytes, 1),
                                       std::max(alignment, sizeof(void *))))
      return memory;
  fail(NN_OUT_OF_MEMORY, "no memory for %" PRIu64 " bytes", bytes);
  return nullptr;
}

} // namespace nn::runtime
