#include "Runtime/Platform/CpuCount.h"
#include "Runtime/Platform/CpuFeatures.h"
#include "Win32.h"

#include <bit>

namespace nn::runtime {

// The mask is zero for a process that spans several groups of CPUs.
uint32_t usableCpuCount() {
  DWORD_PTR own = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  return own ? std::popcount(own)
             : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

// AMX needs a permission that only Windows 11 can give, and we do not ask.
bool enableCpuFeatures(uint64_t features) { return !(features & NN_CPU_AMX); }

} // namespace nn::runtime
