#include "Runtime/Platform/CpuCount.h"
#include "Runtime/Platform/CpuFeatures.h"
#include "Runtime/Platform/Posix/System.h"
#include "nn/Runtime/Platform/Paths.h"

#include <algorithm>
#include <crt_externs.h>
#include <dlfcn.h>
#include <sys/sysctl.h>

namespace nn::runtime {

/// Zero if the system does not know the name.
static int askSystem(const char *name) {
  int value = 0;
  size_t bytes = sizeof value;
  return sysctlbyname(name, &value, &bytes, nullptr, 0) == 0 ? value : 0;
}

// Only the fast cores, for which equal shares on the slow ones would wait.
uint32_t usableCpuCount() {
  return std::max(askSystem("hw.perflevel0.logicalcpu"), 1);
}

uint64_t systemCpuFeatures() {
  auto ask = [](const char *name, uint64_t feature) {
    return askSystem(name) ? feature : 0;
  };
  return ask("hw.optional.arm.FEAT_DotProd", NN_CPU_ARM_DOTPROD) |
         ask("hw.optional.arm.FEAT_FHM", NN_CPU_ARM_FHM) |
         ask("hw.optional.arm.FEAT_I8MM", NN_CPU_ARM_I8MM) |
         ask("hw.optional.arm.FEAT_BF16", NN_CPU_ARM_BF16);
}

bool enableCpuFeatures(uint64_t) { return true; }

// A thread can only name itself here, and has no affinity.
void setUpWorker(pthread_t) {}

const char *ownProgramPath() {
  Dl_info program{};
  return dladdr(_NSGetMachExecuteHeader(), &program) ? program.dli_fname : "";
}

} // namespace nn::runtime
