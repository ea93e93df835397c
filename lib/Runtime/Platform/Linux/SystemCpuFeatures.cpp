#include "Runtime/Platform/CpuFeatures.h"

#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__ANDROID__) && defined(__aarch64__)
#include <asm/hwcap.h>
#endif

namespace nn::runtime {

uint64_t systemCpuFeatures() {
  uint64_t features = 0;
#if defined(__aarch64__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
    features |= NN_CPU_ARM_DOTPROD;
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDFHM)
    features |= NN_CPU_ARM_FHM;
  if (getauxval(AT_HWCAP2) & HWCAP2_I8MM)
    features |= NN_CPU_ARM_I8MM;
  if (getauxval(AT_HWCAP2) & HWCAP2_BF16)
    features |= NN_CPU_ARM_BF16;
#endif
  return features;
}

// Linux refuses while any thread's signal stack is too small for AMX's state.
bool enableCpuFeatures([[maybe_unused]] uint64_t features) {
#if defined(__x86_64__)
  // ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA, which older headers lack.
  constexpr int requestPermission = 0x1023, tileData = 18;
  if (features & NN_CPU_AMX)
    return syscall(SYS_arch_prctl, requestPermission, tileData) == 0;
#endif
  return true;
}

} // namespace nn::runtime
