#ifndef NN_RUNTIME_PLATFORM_CPUCOUNT_H
#define NN_RUNTIME_PLATFORM_CPUCOUNT_H

#include <cstdint>

namespace nn::runtime {

/// The CPUs that the process can keep busy, by its affinity and quota.
uint32_t usableCpuCount();

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_CPUCOUNT_H
