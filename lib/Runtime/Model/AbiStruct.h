// Structs that begin with their size, which differs between versions.

#ifndef NN_RUNTIME_MODEL_ABISTRUCT_H
#define NN_RUNTIME_MODEL_ABISTRUCT_H

#include "Runtime/Support/Error.h"

#include <algorithm>
#include <cstring>

namespace nn::runtime {

/// Copies an ABI struct of any version. Fields that it lacks are zero.
template <typename Struct>
Struct readStruct(const Struct *source) {
  Struct result{};
  std::memcpy(&result, source,
              std::min<size_t>(source->struct_size, sizeof result));
  return result;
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

} // namespace nn::runtime

#endif // NN_RUNTIME_MODEL_ABISTRUCT_H
