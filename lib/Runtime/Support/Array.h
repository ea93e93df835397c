#ifndef NN_RUNTIME_SUPPORT_ARRAY_H
#define NN_RUNTIME_SUPPORT_ARRAY_H

#include "Allocation.h"
#include "Error.h"

#include <algorithm>
#include <new>
#include <utility>

namespace nn::runtime {

/// The core's std::vector. It answers a lack of memory with a status.
template <typename T>
class Array {
public:
  Array() = default;
  ~Array() {
    for (T &item : *this)
      item.~T();
    releaseBytes(items);
  }
  Array(Array &&other) noexcept { swap(other); }
  Array &operator=(Array other) noexcept {
    swap(other);
    return *this;
  }

  /// For an empty array: gives it value-initialised items.
  nn_status create(size_t size) {
    NN_TRY(allocate(size));
    for (; count < size; ++count)
      ::new (items + count) T();
    return NN_OK;
  }

  nn_status append(T item) {
    if (count == capacity) {
      Array larger;
      NN_TRY(larger.allocate(2 * count + 1));
      for (T &each : *this)
        ::new (larger.items + larger.count++) T(std::move(each));
      swap(larger);
    }
    ::new (items + count++) T(std::move(item));
    return NN_OK;
  }

  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  T *data() { return items; }
  const T *data() const { return items; }
  T *begin() { return items; }
  const T *begin() const { return items; }
  T *end() { return items + count; }
  const T *end() const { return items + count; }
  T &operator[](size_t index) { return items[index]; }
  const T &operator[](size_t index) const { return items[index]; }
  const T &front() const { return items[0]; }
  const T &back() const { return items[count - 1]; }

private:
  nn_status allocate(size_t size) {
    if (size == 0)
      return NN_OK;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items may be pointers.
    items =
        static_cast<T *>(allocateBytes(uint64_t(size) * sizeof(T), alignof(T)));
    capacity = size;
    return items ? NN_OK : NN_OUT_OF_MEMORY;
  }
  void swap(Array &other) noexcept {
    std::swap(items, other.items);
    std::swap(count, other.count);
    std::swap(capacity, other.capacity);
  }

  T *items = nullptr;
  uint32_t count = 0, capacity = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_ARRAY_H
