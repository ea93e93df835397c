// What the target offers.
#ifndef NN_RUNTIME_SUPPORT_SYSTEM_H
#define NN_RUNTIME_SUPPORT_SYSTEM_H

namespace nn::runtime {

#ifdef NN_BARE_METAL
constexpr bool isBareMetal = true;
#else
constexpr bool isBareMetal = false;
#endif

/// Threads and files.
#if defined(NN_BARE_METAL) || defined(__wasm__)
constexpr bool hasOperatingSystem = false;
#else
constexpr bool hasOperatingSystem = true;
#endif

} // namespace nn::runtime

#endif // NN_RUNTIME_SUPPORT_SYSTEM_H
