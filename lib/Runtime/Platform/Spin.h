#ifndef NN_RUNTIME_PLATFORM_SPIN_H
#define NN_RUNTIME_PLATFORM_SPIN_H

#include <atomic>

namespace nn::runtime {

/// For each turn of a polling loop. The thread that it waits for may run on the
/// other hardware thread of this core.
inline void relaxCpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif !defined(__wasm__)
  asm volatile("yield");
#endif
}

/// For a short section that threads seldom meet in.
class SpinGuard {
public:
  explicit SpinGuard(std::atomic<bool> &isHeld) : isHeld(isHeld) {
    while (isHeld.exchange(true, std::memory_order_acquire))
      relaxCpu();
  }
  ~SpinGuard() { isHeld.store(false, std::memory_order_release); }
  SpinGuard(const SpinGuard &) = delete;
  SpinGuard &operator=(const SpinGuard &) = delete;

private:
  std::atomic<bool> &isHeld;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_SPIN_H
