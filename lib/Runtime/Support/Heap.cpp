#include "Allocation.h"
#include "Error.h"

#include <algorithm>
#include <cstdlib>

namespace nn::runtime {

void *allocateBytes(uint64_t bytes, size_t alignment) {
  void *memory = nullptr;
  if (bytes <= PTRDIFF_MAX &&
      posix_memalign(&memory, std::max(alignment, sizeof memory),
                     std::max<size_t>(bytes, 1)) == 0)
    return memory;
  fail(NN_OUT_OF_MEMORY, "no memory for %" PRIu64 " bytes", bytes);
  return nullptr;
}

void releaseBytes(void *memory) { std::free(memory); }

} // namespace nn::runtime
