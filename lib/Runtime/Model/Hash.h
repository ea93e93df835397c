#ifndef NN_RUNTIME_MODEL_HASH_H
#define NN_RUNTIME_MODEL_HASH_H

#include <cstdint>

namespace nn::runtime {

/// XXH64, which keeps up with memory. The runtime links no library that has it.
uint64_t hashBytes(const void *data, uint64_t bytes, uint64_t seed = 0);

} // namespace nn::runtime

#endif // NN_RUNTIME_MODEL_HASH_H
