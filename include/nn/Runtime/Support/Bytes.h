#ifndef NN_RUNTIME_SUPPORT_BYTES_H
#define NN_RUNTIME_SUPPORT_BYTES_H

#include <cstddef>
#include <cstdint>
#include <span>

namespace nn::runtime {

using Bytes = std::span<const std::byte>;

inline Bytes bytesAt(const void *data, size_t count) {
  return {static_cast<const std::byte *>(data), count};
}

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_BYTES_H
