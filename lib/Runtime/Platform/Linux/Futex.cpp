#include "Runtime/Platform/Futex.h"

#include "nn/Runtime/Platform/Clock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace nn::runtime {

void futexWait(Futex &word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

void futexWake(Futex &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
}

void futexWakeAll(Futex &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT32_MAX, nullptr, nullptr, 0);
}

void sharedFutexWait(Futex &word, uint32_t value, int64_t nanoseconds) {
  timespec timeout{time_t(nanoseconds / second), long(nanoseconds % second)};
  syscall(SYS_futex, &word, FUTEX_WAIT, value, &timeout, nullptr, 0);
}

void sharedFutexWake(Futex &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

} // namespace nn::runtime
