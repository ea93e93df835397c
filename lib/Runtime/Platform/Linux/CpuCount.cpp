#include "Runtime/Platform/CpuCount.h"

#include "Cgroup.h"

#include <algorithm>
#include <sched.h>
#include <unistd.h>

namespace nn::runtime {

uint32_t usableCpuCount() {
  // The process's mask, since the thread that asks first may be pinned.
  cpu_set_t cpus;
  long count = sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0
                   ? CPU_COUNT(&cpus)
                   : sysconf(_SC_NPROCESSORS_ONLN);
  return std::clamp<int64_t>(count, 1, cgroupCpuLimit(""));
}

} // namespace nn::runtime
