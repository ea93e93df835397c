#ifndef NN_RUNTIME_SUPPORT_SHARED_H
#define NN_RUNTIME_SUPPORT_SHARED_H

#include <atomic>
#include <cstdint>
#include <utility>

namespace nn::runtime {

/// The core's std::shared_ptr, to an object that counts its `owners` itself.
template <typename T>
class Shared {
public:
  Shared() = default;
  explicit Shared(T *object) : object(object) {
    if (object)
      ++object->owners;
  }
  Shared(const Shared &other) : Shared(other.object) {}
  Shared &operator=(Shared other) {
    std::swap(object, other.object);
    return *this;
  }
  ~Shared() {
    if (object && --object->owners == 0)
      delete object;
  }

  explicit operator bool() const { return object; }
  T *get() const { return object; }
  T &operator*() const { return *object; }
  T *operator->() const { return object; }

private:
  T *object = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_SHARED_H
