// Pages of memory. A function that gives null leaves the reason in errno.

#ifndef NN_RUNTIME_PLATFORM_MAPPING_H
#define NN_RUNTIME_PLATFORM_MAPPING_H

#include "Runtime/Support/System.h"

#include <cstddef>
#include <cstdint>
#include <memory>

namespace nn::runtime {

class FileDescriptor;

struct Unmap {
  void operator()(std::byte *) const {
    if constexpr (hasOperatingSystem)
      unmap();
  }
  void unmap() const;

  void *pages = nullptr;
  size_t length = 0;
};

using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Writable zeros, in large pages where the system has them.
Mapping mapZeros(size_t bytes);
void makeReadOnly(const Mapping &mapping, size_t bytes);

/// Read-only. It shares its pages with other mappings of the file.
Mapping mapPrivately(const FileDescriptor &file, size_t bytes);

/// Writes reach the file. `offset` needs no alignment.
Mapping mapShared(int descriptor, uint64_t offset, size_t bytes,
                  bool isWritable);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_MAPPING_H
