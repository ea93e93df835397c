#include "CpuFeatures.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace nn::runtime {

const char *architectureName(uint32_t architecture) {
  switch (architecture) {
  case NN_ARCH_X86_64:
    return "x86-64";
  case NN_ARCH_AARCH64:
    return "AArch64";
  default:
    return "an unknown architecture";
  }
}

uint64_t hostCpuFeatures() {
  uint64_t features = systemCpuFeatures();
#if defined(__x86_64__)
  // A model may be loaded from a constructor that runs before libgcc's own.
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2"))
    features |= NN_CPU_AVX2;
  if (__builtin_cpu_supports("fma"))
    features |= NN_CPU_FMA;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    features |= NN_CPU_AVX512;
  if (__builtin_cpu_supports("avx512vnni"))
    features |= NN_CPU_AVX512_VNNI;
  if (__builtin_cpu_supports("avx512bf16"))
    features |= NN_CPU_AVX512_BF16;
  // Older versions of libgcc do not know of these.
  unsigned eax = 0, ecx = 0, edx = 0, other = 0;
  if (!(features & NN_CPU_AVX2))
    return features;
  if (__get_cpuid(1, &other, &other, &ecx, &other) && (ecx & bit_F16C))
    features |= NN_CPU_F16C;
  if (__get_cpuid_count(7, 1, &eax, &other, &other, &other) &&
      (eax & bit_AVXVNNI))
    features |= NN_CPU_AVX_VNNI;
  // BF16, TILE and INT8, whose names differ between compilers.
  constexpr unsigned amx = 1 << 22 | 1 << 24 | 1 << 25;
  if (__get_cpuid_count(7, 0, &other, &other, &other, &edx) &&
      (edx & amx) == amx)
    features |= NN_CPU_AMX;
#endif
  return features;
}

std::string cpuFeatureNames(uint64_t features) {
  std::string names;
  auto take = [&](uint64_t bits, const char *name) {
    if (features & bits)
      names.append(names.empty() ? "" : ", ").append(name);
    features &= ~bits;
  };
  take(NN_CPU_AVX2, "avx2");
  take(NN_CPU_FMA, "fma");
  take(NN_CPU_AVX512, "avx512");
  take(NN_CPU_AVX512_VNNI, "avx512vnni");
  take(NN_CPU_AVX_VNNI, "avxvnni");
  take(NN_CPU_F16C, "f16c");
  take(NN_CPU_AVX512_BF16, "avx512bf16");
  take(NN_CPU_AMX, "amx");
  take(NN_CPU_ARM_DOTPROD, "dotprod");
  take(NN_CPU_ARM_FHM, "fp16fml");
  take(NN_CPU_ARM_I8MM, "i8mm");
  take(NN_CPU_ARM_BF16, "bf16");
  take(UINT64_MAX, "features that this runtime is too old to know");
  return names;
}

} // namespace nn::runtime
