#ifndef NN_RUNTIME_DEVICE_BLOCKPOOL_H
#define NN_RUNTIME_DEVICE_BLOCKPOOL_H

#include "Runtime/Support/Array.h"
#include "Runtime/Support/GrowingBuffer.h"

namespace nn::runtime {

/// What one region allocates. A run's n-th request reuses the block of the last
/// run's n-th, so a steady run allocates nothing. Each step has its own, since
/// the requests of other steps come and go with where those run.
class BlockPool {
public:
  /// Null if there is no memory.
  void *allocate(uint64_t bytes) noexcept {
    if (used == blocks.size() && blocks.append({}) != NN_OK)
      return nullptr;
    return blocks[used++].resize(bytes);
  }

  void reset() { used = 0; }

private:
  Array<GrowingBuffer> blocks;
  size_t used = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_BLOCKPOOL_H
