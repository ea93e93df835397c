#ifndef NN_RUNTIME_CPUCOUNT_H
#define NN_RUNTIME_CPUCOUNT_H

#include <cstdint>
#include <string>

namespace nn::runtime {

/// The CPUs that the process can keep busy, by its affinity and cgroup quota.
uint32_t usableCpuCount();

/// The tightest quota on the process's cgroups and their ancestors, rounded up
/// to whole CPUs, or UINT32_MAX. `root` comes before /proc and /sys in paths.
uint32_t cgroupCpuLimit(const std::string &root);

} // namespace nn::runtime

#endif // NN_RUNTIME_CPUCOUNT_H
