#ifndef NN_RUNTIME_ISOLATION_SHAREDMEMORY_H
#define NN_RUNTIME_ISOLATION_SHAREDMEMORY_H

#include "FileDescriptor.h"
#include "nn/Runtime/model_abi.h"

#include <memory>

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
  uint64_t size() const { return mapping ? mapping.get_deleter().bytes : 0; }

private:
  struct Unmap {
    uint64_t bytes;
    void operator()(std::byte *address) const;
  };
  std::unique_ptr<std::byte, Unmap> mapping;
};

/// The parts of a Prepare request's file each begin at a multiple of
/// NN_ALIGNMENT.
constexpr uint64_t nextPartOffset(uint64_t offset, uint64_t bytes) {
  return (offset + bytes + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
}

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_SHAREDMEMORY_H
