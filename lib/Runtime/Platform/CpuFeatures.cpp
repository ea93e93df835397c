#include "CpuFeatures.h"

#include "Runtime/Support/Text.h"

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
  case NN_ARCH_ARM:
    return "32-bit Arm";
  case NN_ARCH_WASM32:
    return "WebAssembly";
  default:
    return "an unknown architecture";
  }
}

#if defined(__x86_64__)
/// The compiler's own test would link 5 kB of tables of CPU models.
uint64_t hostCpuFeatures() {
  struct Leaf {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  };
  auto ask = [](unsigned number, unsigned part) {
    Leaf leaf;
    __get_cpuid_count(number, part, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
    return leaf;
  };
  auto hasAll = [](unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
  };
  Leaf basic = ask(1, 0), extended = ask(7, 0);
  Leaf further = extended.eax > 0 ? ask(7, 1) : Leaf();
  if (!hasAll(basic.ecx, bit_OSXSAVE | bit_AVX))
    return 0;
  // The registers that the system saves.
  unsigned saved = 0;
  asm("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  constexpr unsigned ymm = 0x6, zmm = 0xe0;
  if (!hasAll(saved, ymm))
    return 0;

  uint64_t features = 0;
  auto add = [&](nn_cpu_feature feature, unsigned bits, unsigned wanted) {
    if (hasAll(bits, wanted))
      features |= feature;
  };
  add(NN_CPU_AVX2, extended.ebx, bit_AVX2);
  add(NN_CPU_FMA, basic.ecx, bit_FMA);
  add(NN_CPU_F16C, basic.ecx, bit_F16C);
  add(NN_CPU_AVX_VNNI, further.eax, bit_AVXVNNI);
  // BF16, TILE and INT8, whose names differ between compilers.
  add(NN_CPU_AMX, extended.edx, 1 << 22 | 1 << 24 | 1 << 25);
  if (!hasAll(saved, zmm))
    return features;
  add(NN_CPU_AVX512, extended.ebx,
      bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
  add(NN_CPU_AVX512_VNNI, extended.ecx, bit_AVX512VNNI);
  add(NN_CPU_AVX512_BF16, further.eax, bit_AVX512BF16);
  return features;
}
#else
uint64_t hostCpuFeatures() { return systemCpuFeatures(); }
#endif

std::array<char, 160> cpuFeatureNames(uint64_t features) {
  // In the order of their bits.
  static constexpr char known[][11] = {
      "avx2",       "fma", "avx512",  "avx512vnni", "avxvnni", "f16c",
      "avx512bf16", "amx", "dotprod", "fp16fml",    "i8mm",    "bf16"};
  std::array<char, 160> names{};
  auto add = [&](const char *name) {
    appendText(names, "%s%s", names[0] ? ", " : "", name);
  };
  for (const char *name : known) {
    if (features & 1)
      add(name);
    features >>= 1;
  }
  if (features)
    add("features that this runtime is too old to know");
  return names;
}

} // namespace nn::runtime
