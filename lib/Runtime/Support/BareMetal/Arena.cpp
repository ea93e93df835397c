// The program's arena, as a row of blocks. A request takes the first that fits.

#include "nn/Runtime/arena.h"
#include "Runtime/Support/Allocation.h"
#include "Runtime/Support/Error.h"

#include <memory>

namespace {
/// The head of a block, and the unit of its length.
struct alignas(8) Block {
  Block *next() { return this + length; }
  /// Gives the second part, which is free.
  Block *split(uint32_t at) {
    this[at] = {length - at, /*isUsed=*/false};
    length = at;
    return next();
  }

  uint32_t length;
  bool isUsed;
};

Block *first = nullptr, *end = nullptr;
} // namespace

void nn_set_arena(void *memory, size_t bytes) {
  first = end = static_cast<Block *>(
      std::align(alignof(Block), sizeof(Block), memory, bytes));
  if (first) {
    *first = {bytes / sizeof(Block), /*isUsed=*/false};
    end = first->next();
  }
}

void *nn::runtime::allocateBytes(uint64_t bytes, size_t alignment) {
  for (Block *block = first; block != end && bytes <= PTRDIFF_MAX;
       block = block->next()) {
    if (block->isUsed)
      continue;
    while (block->next() != end && !block->next()->isUsed)
      block->length += block->next()->length;
    uint32_t gap = -uintptr_t(block + 1) % alignment / sizeof(Block);
    uint32_t length = 1 + (size_t(bytes) + sizeof(Block) - 1) / sizeof(Block);
    if (gap + length > block->length)
      continue;
    if (gap > 0)
      block = block->split(gap);
    if (block->length > length)
      block->split(length);
    block->isUsed = true;
    return block + 1;
  }
  fail(NN_OUT_OF_MEMORY,
       "the arena has no room for %" PRIu64 " bytes: see nn_set_arena", bytes);
  return nullptr;
}

void nn::runtime::releaseBytes(void *memory) {
  if (memory)
    static_cast<Block *>(memory)[-1].isUsed = false;
}
