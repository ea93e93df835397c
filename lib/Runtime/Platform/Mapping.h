// Pages of memory. A function that gives null leaves the reason in errno.

#ifndef NN_RUNTIME_PLATFORM_MAPPING_H
#define NN_RUNTIME_PLATFORM_MAPPING_H

#include "nn/Runtime/Platform/FileDescriptor.h"

#include <memory>

namespace nn::runtime {

/// The pages are unmapped with the last copy.
using Mapping = std::shared_ptr<std::byte>;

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
