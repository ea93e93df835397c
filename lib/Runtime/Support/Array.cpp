#include "Array.h"

#include <cstring>

namespace nn::runtime {

nn_status ArrayStorage::allocate(size_t size, size_t itemBytes,
                                 size_t alignment) {
  if (size == 0)
    return NN_OK;
  items = allocateBytes(uint64_t(size) * itemBytes, alignment);
  if (!items)
    return NN_OUT_OF_MEMORY;
  std::memset(items, 0, size * itemBytes);
  count = capacity = size;
  return NN_OK;
}

nn_status ArrayStorage::grow(size_t itemBytes, size_t alignment) {
  if (count == capacity) {
    ArrayStorage larger;
    NN_TRY(larger.allocate(2 * count + 1, itemBytes, alignment));
    if (count > 0)
      std::memcpy(larger.items, items, count * itemBytes);
    larger.count = count;
    swap(larger);
  }
  ++count;
  return NN_OK;
}

void ArrayStorage::swap(ArrayStorage &other) noexcept {
  std::swap(items, other.items);
  std::swap(count, other.count);
  std::swap(capacity, other.capacity);
}

} // namespace nn::runtime
