#ifndef NN_RUNTIME_PLATFORM_FLOATMODE_H
#define NN_RUNTIME_PLATFORM_FLOATMODE_H

#include <cstdint>

namespace nn::runtime {

/// While it lives, the thread rounds to nearest, keeps denormals and traps on
/// nothing, which is what the compiler assumed.
class StandardFloatMode {
public:
  StandardFloatMode() : saved(read()) { write(getStandard()); }
  ~StandardFloatMode() { write(saved); }
  StandardFloatMode(const StandardFloatMode &) = delete;
  StandardFloatMode &operator=(const StandardFloatMode &) = delete;

private:
#if defined(__x86_64__)
  static uint64_t getStandard() { return 0x1f80; }
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
  static uint64_t getStandard() { return 0; }
  static uint64_t read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) {
    asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
  }
#elif defined(__arm__)
  // With Helium, any other LTPSIZE masks the lanes of vectors.
  static uint32_t getStandard() { return read() & 0x70000; }
  static uint32_t read() {
    uint32_t mode;
    asm volatile("vmrs %0, fpscr" : "=r"(mode));
    return mode;
  }
  static void write(uint32_t mode) {
    asm volatile("vmsr fpscr, %0" : : "r"(mode) : "memory");
  }
#else // WebAssembly has no other mode.
  static uint64_t getStandard() { return 0; }
  static uint64_t read() { return 0; }
  static void write(uint64_t) {}
#endif

  uint64_t saved;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_FLOATMODE_H
