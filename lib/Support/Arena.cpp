#include "nn/Support/Arena.h"

#include "nn/Runtime/model_abi.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

#include <map>
#include <set>

using namespace llvm;
using namespace nn;

static bool liveTogether(const ArenaBuffer &a, const ArenaBuffer &b) {
  return a.first <= b.last && b.first <= a.last;
}

static int64_t alignedEnd(const ArenaBuffer &buffer) {
  return alignTo(buffer.offset + buffer.bytes, NN_ALIGNMENT);
}

/// Puts each buffer, in order, into the lowest gap that it fits. Gives the
/// first that ends highest.
static ArenaBuffer **placeInOrder(MutableArrayRef<ArenaBuffer *> order) {
  std::vector<ArenaBuffer> byOffset;
  for (ArenaBuffer *buffer : order) {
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
  }
  return std::ranges::max_element(
      order, {}, [](ArenaBuffer *buffer) { return alignedEnd(*buffer); });
}

namespace {
/// The free stretches of an arena. The last has no end.
class Gaps {
public:
  Gaps() { add(0, INT64_MAX); }

  /// From the smallest that is large enough.
  int64_t take(int64_t bytes) {
    auto [size, offset] = *bySize.lower_bound({bytes, 0});
    remove(byOffset.find(offset));
    add(offset + bytes, size - bytes);
    return offset;
  }

  void release(int64_t offset, int64_t bytes) {
    if (auto next = byOffset.find(offset + bytes); next != byOffset.end())
      bytes += remove(next);
    if (auto next = byOffset.lower_bound(offset); next != byOffset.begin()) {
      auto previous = std::prev(next);
      if (previous->first + previous->second == offset) {
        offset = previous->first;
        bytes += remove(previous);
      }
    }
    add(offset, bytes);
  }

private:
  void add(int64_t offset, int64_t bytes) {
    if (bytes == 0)
      return;
    byOffset[offset] = bytes;
    bySize.emplace(bytes, offset);
  }
  int64_t remove(std::map<int64_t, int64_t>::iterator gap) {
    int64_t bytes = gap->second;
    bySize.erase({bytes, gap->first});
    byOffset.erase(gap);
    return bytes;
  }

  std::map<int64_t, int64_t> byOffset;
  std::set<std::pair<int64_t, int64_t>> bySize;
};
} // namespace

/// Allocates and frees in the order of time, which is quick and less tight.
static int64_t placeByLinearScan(MutableArrayRef<ArenaBuffer> buffers) {
  std::vector<std::tuple<int64_t, bool, ArenaBuffer *>> events;
  for (ArenaBuffer &buffer : buffers) {
    buffer.offset = 0;
    if (buffer.bytes > 0 && buffer.first <= buffer.last)
      events.insert(events.end(), {{buffer.first, false, &buffer},
                                   {buffer.last, true, &buffer}});
  }
  sort(events);
  Gaps gaps;
  int64_t end = 0;
  for (auto [time, isDeath, buffer] : events) {
    int64_t bytes = alignTo(buffer->bytes, NN_ALIGNMENT);
    if (isDeath)
      gaps.release(buffer->offset, bytes);
    else
      buffer->offset = gaps.take(bytes);
    end = std::max(end, alignedEnd(*buffer));
  }
  return end;
}

// The largest buffers go first. Each further try starts with the buffer that
// ended highest in the one before.
int64_t nn::planArena(MutableArrayRef<ArenaBuffer> buffers) {
  constexpr size_t maxSorted = 8192;
  if (buffers.empty() || buffers.size() > maxSorted)
    return placeByLinearScan(buffers);
  SmallVector<ArenaBuffer *> order(make_pointer_range(buffers)), best;
  sort(order, [](auto *a, auto *b) {
    return std::pair(-a->bytes, a) < std::pair(-b->bytes, b);
  });

  // A try takes quadratic time.
  constexpr size_t effort = 20'000'000, maxTries = 64;
  size_t tries = std::min(effort / order.size() / order.size(), maxTries);
  best = order;
  for (int64_t least = INT64_MAX; tries-- > 0;) {
    ArenaBuffer **highest = placeInOrder(order);
    if (alignedEnd(**highest) < least) {
      least = alignedEnd(**highest);
      best = order;
    }
    std::rotate(order.begin(), highest, highest + 1);
  }
  return alignedEnd(**placeInOrder(best));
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
