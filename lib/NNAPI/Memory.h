#ifndef NN_LIB_NNAPI_MEMORY_H
#define NN_LIB_NNAPI_MEMORY_H

#include "Api.h"

#include <atomic>

namespace nn::nnapi {

class PreparedModel;

/// One of a compilation's inputs or outputs.
struct Port {
  bool operator==(const Port &other) const {
    return !prepared.owner_before(other.prepared) &&
           !other.prepared.owner_before(prepared) &&
           direction == other.direction && index == other.index;
  }

  std::weak_ptr<const PreparedModel> prepared;
  nn_direction direction;
  uint32_t index;
};

struct Memory {
  /// Of memory that is mapped from a file.
  std::span<std::byte> getRange(size_t offset, size_t length) const;

  std::span<std::byte> bytes;
  Owned<nn_memory, nn_memory_free> mapping;
  bool isWritable = true;

  // The rest is for memory that was made from a description.
  std::vector<std::byte> storage;
  std::vector<Port> roles;
  Operand type;
  std::atomic<bool> isWritten = true;
};

} // namespace nn::nnapi

/// Models and executions share what they use, so it may be freed early.
struct ANeuralNetworksMemory {
  std::shared_ptr<nn::nnapi::Memory> shared;
};

#endif // NN_LIB_NNAPI_MEMORY_H
