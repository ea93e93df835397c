#ifndef NN_RUNTIME_PLATFORM_SPIN_H
#define NN_RUNTIME_PLATFORM_SPIN_H

namespace nn::runtime {

/// For each turn of a polling loop. The thread that it waits for may run on the
/// other hardware thread of this core.
inline void relaxCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("yield");
#endif
}

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_SPIN_H
