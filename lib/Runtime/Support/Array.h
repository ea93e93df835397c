#ifndef NN_RUNTIME_SUPPORT_ARRAY_H
#define NN_RUNTIME_SUPPORT_ARRAY_H

#include "Allocation.h"
#include "Error.h"

#include <algorithm>
#include <new>
#include <type_traits>
#include <utility>

namespace nn::runtime {

/// What all arrays do alike, so that a program has it once.
class ArrayStorage {
public:
  size_t size() const { return count; }
  bool empty() const { return count == 0; }

protected:
  ArrayStorage() = default;
  ~ArrayStorage() { releaseBytes(items); }

  /// Gives it `size` items of zero bytes.
  nn_status allocate(size_t size, size_t itemBytes, size_t alignment);
  /// Adds such an item, and may move the others as bytes.
  nn_status grow(size_t itemBytes, size_t alignment);
  void swap(ArrayStorage &other) noexcept;

  void *items = nullptr;
  uint32_t count = 0, capacity = 0;
};

/// The core's std::vector. It answers a lack of memory with a status.
template <typename T>
class Array : public ArrayStorage {
public:
  Array() = default;
  ~Array() {
    for (T &item : *this)
      item.~T();
  }
  Array(Array &&other) noexcept { swap(other); }
  Array &operator=(Array other) noexcept {
    swap(other);
    return *this;
  }

  /// For an empty array: gives it value-initialised items.
  nn_status create(size_t size) {
    NN_TRY(allocate(size, sizeof(T[1]), alignof(T)));
    if constexpr (!std::is_trivially_default_constructible_v<T>)
      for (T &item : *this)
        ::new (&item) T();
    return NN_OK;
  }

  /// Only for items that hold no pointer to themselves.
  nn_status append(T item) {
    NN_TRY(grow(sizeof(T[1]), alignof(T)));
    ::new (end() - 1) T(std::move(item));
    return NN_OK;
  }

  T *data() { return static_cast<T *>(items); }
  const T *data() const { return static_cast<const T *>(items); }
  T *begin() { return data(); }
  const T *begin() const { return data(); }
  T *end() { return data() + count; }
  const T *end() const { return data() + count; }
  T &operator[](size_t index) { return data()[index]; }
  const T &operator[](size_t index) const { return data()[index]; }
  const T &front() const { return data()[0]; }
  const T &back() const { return data()[count - 1]; }
};

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_ARRAY_H
