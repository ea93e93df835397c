#include "nn/Support/Arena.h"

#include "nn/Runtime/model_abi.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace nn;

static bool liveTogether(const ArenaBuffer &a, const ArenaBuffer &b) {
  return a.first <= b.last && b.first <= a.last;
}

static int64_t alignedEnd(const ArenaBuffer &buffer) {
  return alignTo(buffer.offset + buffer.bytes, NN_ALIGNMENT);
}

// The largest buffers go first, each into the lowest gap that it fits.
int64_t nn::planArena(MutableArrayRef<ArenaBuffer> buffers) {
  SmallVector<ArenaBuffer *> bySize(make_pointer_range(buffers));
  sort(bySize, [](auto *a, auto *b) {
    return std::pair(-a->bytes, a) < std::pair(-b->bytes, b);
  });

  int64_t size = 0;
  std::vector<ArenaBuffer> byOffset;
  for (ArenaBuffer *buffer : bySize) {
    buffer->offset = 0;
    for (const ArenaBuffer &placed : byOffset) {
      if (buffer->offset + buffer->bytes <= placed.offset)
        break;
      if (liveTogether(*buffer, placed))
        buffer->offset = std::max(buffer->offset, alignedEnd(placed));
    }
    auto position = partition_point(byOffset, [&](const ArenaBuffer &placed) {
      return placed.offset <= buffer->offset;
    });
    byOffset.insert(position, *buffer);
    size = std::max(size, alignedEnd(*buffer));
  }
  return size;
}

std::optional<std::pair<size_t, size_t>>
nn::findOverlap(ArrayRef<ArenaBuffer> buffers) {
  auto byBirth = to_vector(seq(buffers.size()));
  sort(byBirth, [&](size_t a, size_t b) {
    return std::pair(buffers[a].first, a) < std::pair(buffers[b].first, b);
  });

  SmallVector<size_t> alive;
  for (size_t index : byBirth) {
    const ArenaBuffer &born = buffers[index];
    erase_if(alive, [&](size_t i) { return buffers[i].last < born.first; });
    for (size_t i : alive)
      if (std::max(born.offset, buffers[i].offset) <
          std::min(born.offset + born.bytes,
                   buffers[i].offset + buffers[i].bytes))
        return std::pair(i, index);
    alive.push_back(index);
  }
  return std::nullopt;
}
