#ifndef NN_RUNTIME_RUNARENA_H
#define NN_RUNTIME_RUNARENA_H

#include "Buffer.h"

#include <vector>

namespace nn::runtime {

/// Memory whose size is known only during a run. A run's n-th request reuses
/// the block of the last run's n-th, so a steady run allocates nothing.
class RunArena {
public:
  /// Null if there is no memory.
  void *allocate(uint64_t bytes) noexcept {
    try {
      if (used == blocks.size())
        blocks.emplace_back(bytes);
      else if (blocks[used].size() < bytes)
        blocks[used] = Buffer(bytes);
      return blocks[used++].data();
    } catch (const std::bad_alloc &) {
      return nullptr;
    }
  }

  void reset() { used = 0; }

private:
  std::vector<Buffer> blocks;
  size_t used = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_RUNARENA_H
