#ifndef NN_RUNTIME_PLATFORM_SHAREDMEMORY_H
#define NN_RUNTIME_PLATFORM_SHAREDMEMORY_H

#include "Mapping.h"
#include "nn/Runtime/Platform/FileDescriptor.h"
#include "nn/Runtime/model_abi.h"

namespace nn::runtime {

/// Memory that two processes map. It has no name, so it goes with the last of
/// them, however they end.
class SharedMemory {
public:
  /// Zeros. The size is sealed, so the other side cannot make an access fault.
  nn_status create(uint64_t bytes, FileDescriptor &file);
  /// Maps what the other side created.
  nn_status map(const FileDescriptor &file);

  std::byte *data() const { return mapping.get(); }
  uint64_t size() const { return length; }

private:
  Mapping mapping;
  uint64_t length = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_SHAREDMEMORY_H
