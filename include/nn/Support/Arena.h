// Lays out buffers in one block of memory, by when each is alive.
#ifndef NN_SUPPORT_ARENA_H
#define NN_SUPPORT_ARENA_H

#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace nn {

struct ArenaBuffer {
  int64_t bytes = 0;
  /// Alive from `first` to `last`, both included. So what an op reads never
  /// shares memory with what it writes.
  int64_t first = 0;
  int64_t last = 0;
  int64_t offset = 0;
};

/// Gives each buffer an aligned offset, and returns the arena's size.
int64_t planArena(llvm::MutableArrayRef<ArenaBuffer> buffers);

/// The indices of two buffers that share memory while both are alive.
std::optional<std::pair<size_t, size_t>>
findOverlap(llvm::ArrayRef<ArenaBuffer> buffers);

} // namespace nn

#endif // NN_SUPPORT_ARENA_H
