// What every entry point of the C API needs.
#ifndef NN_RUNTIME_API_H
#define NN_RUNTIME_API_H

#include "Error.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <memory>
#include <new>

#define NN_REQUIRE(pointer)                                                    \
  do {                                                                         \
    if (!(pointer))                                                            \
      return ::nn::runtime::fail(NN_INVALID_ARGUMENT, "%s: `%s` is null",      \
                                 __func__, #pointer);                          \
  } while (false)

namespace nn::runtime {
class Compilation;

/// Keeps exceptions from reaching C.
template <typename Body>
nn_status guarded(Body body) {
  try {
    return body();
  } catch (const std::bad_alloc &) {
    return fail(NN_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception &exception) {
    return fail(NN_FAILED, "%s", exception.what());
  }
}

/// Writes as much of `value` as the caller's version of the struct holds.
template <typename Struct>
nn_status fillStruct(Struct *result, Struct value) {
  value.struct_size = result->struct_size;
  if (value.struct_size <= sizeof value.struct_size)
    return fail(NN_INVALID_ARGUMENT,
                "`struct_size` is %u: set it to the struct's size first",
                value.struct_size);
  std::memset(result, 0, value.struct_size);
  std::memcpy(result, &value,
              std::min<size_t>(value.struct_size, sizeof value));
  return NN_OK;
}

inline nn_status checkIndex(const char *what, uint32_t index, size_t count) {
  if (index < count)
    return NN_OK;
  return fail(NN_INVALID_ARGUMENT, "there is no %s %u: the model has %zu", what,
              index, count);
}

} // namespace nn::runtime

struct nn_compilation {
  std::shared_ptr<nn::runtime::Compilation> shared;
};

#endif // NN_RUNTIME_API_H
