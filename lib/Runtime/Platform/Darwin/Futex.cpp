#include "Runtime/Platform/Futex.h"

#include <algorithm>
#include <cstddef>

// Of os/os_sync_wait_on_address.h, since macOS 14.4 and iOS 17.4. Zig lacks
// that header.
extern "C" {
int os_sync_wait_on_address(void *, uint64_t, size_t, uint32_t flags);
int os_sync_wait_on_address_with_timeout(void *, uint64_t, size_t,
                                         uint32_t flags, uint32_t clock,
                                         uint64_t nanoseconds);
int os_sync_wake_by_address_any(void *, size_t, uint32_t flags);
int os_sync_wake_by_address_all(void *, size_t, uint32_t flags);
}

namespace nn::runtime {

constexpr uint32_t betweenProcesses = 1, absoluteClock = 32;

static void waitFor(uint32_t flags, Futex &word, uint32_t value,
                    int64_t nanoseconds) {
  constexpr int64_t anHour = int64_t(1) << 42;
  os_sync_wait_on_address_with_timeout(
      &word, value, sizeof word, flags, absoluteClock,
      std::clamp<int64_t>(nanoseconds, 1, anHour));
}

void futexWaitFor(Futex &word, uint32_t value, int64_t nanoseconds) {
  waitFor(0, word, value, nanoseconds);
}
void futexWait(Futex &word, uint32_t value) {
  os_sync_wait_on_address(&word, value, sizeof word, 0);
}
void futexWake(Futex &word) {
  os_sync_wake_by_address_any(&word, sizeof word, 0);
}
void futexWakeAll(Futex &word) {
  os_sync_wake_by_address_all(&word, sizeof word, 0);
}

SharedSleeper::SharedSleeper() = default;
SharedSleeper::~SharedSleeper() = default;

void SharedSleeper::wait(Futex &word, uint32_t value,
                         int64_t nanoseconds) const {
  waitFor(betweenProcesses, word, value, nanoseconds);
}

void SharedSleeper::wake(Futex &word, uint32_t) {
  os_sync_wake_by_address_any(&word, sizeof word, betweenProcesses);
}

} // namespace nn::runtime
