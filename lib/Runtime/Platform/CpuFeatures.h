#ifndef NN_RUNTIME_PLATFORM_CPUFEATURES_H
#define NN_RUNTIME_PLATFORM_CPUFEATURES_H

#include "nn/Runtime/model_abi.h"

#include <array>

namespace nn::runtime {

#if defined(__x86_64__)
constexpr uint32_t hostArchitecture = NN_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr uint32_t hostArchitecture = NN_ARCH_AARCH64;
#elif defined(__arm__)
constexpr uint32_t hostArchitecture = NN_ARCH_ARM;
#elif defined(__wasm32__)
constexpr uint32_t hostArchitecture = NN_ARCH_WASM32;
#else
#error "the runtime supports x86-64, Arm and WebAssembly"
#endif

const char *architectureName(uint32_t architecture);

/// The nn_cpu_feature bits that both the CPU and the kernel support.
uint64_t hostCpuFeatures();

/// Those that only the operating system can tell.
uint64_t systemCpuFeatures();

/// Asks the system for those of `features` that need its permission. False if
/// it refuses.
bool enableCpuFeatures(uint64_t features);

/// Such as "avx2, fma".
std::array<char, 160> cpuFeatureNames(uint64_t features);

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_CPUFEATURES_H
