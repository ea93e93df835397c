#ifndef NN_RUNTIME_PLATFORM_LINUX_CGROUP_H
#define NN_RUNTIME_PLATFORM_LINUX_CGROUP_H

#include <cstdint>

namespace nn::runtime {

/// The tightest quota on the process's cgroups and their ancestors, rounded up
/// to whole CPUs, or UINT32_MAX. `root` comes before /proc and /sys in paths.
uint32_t cgroupCpuLimit(const char *root);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_LINUX_CGROUP_H
