#include "Runtime/Platform/Futex.h"

#include "nn/Runtime/Platform/Clock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace nn::runtime {

void futexWait(Futex &word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

static void waitFor(int operation, Futex &word, uint32_t value,
                    int64_t nanoseconds) {
  timespec timeout{time_t(nanoseconds / second), long(nanoseconds % second)};
  syscall(SYS_futex, &word, operation, value, &timeout, nullptr, 0);
}

void futexWaitFor(Futex &word, uint32_t value, int64_t nanoseconds) {
  waitFor(FUTEX_WAIT_PRIVATE, word, value, nanoseconds);
}

void futexWake(Futex &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
}

void futexWakeAll(Futex &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT32_MAX, nullptr, nullptr, 0);
}

SharedSleeper::SharedSleeper() = default;
SharedSleeper::~SharedSleeper() = default;

void SharedSleeper::wait(Futex &word, uint32_t value,
                         int64_t nanoseconds) const {
  waitFor(FUTEX_WAIT, word, value, nanoseconds);
}

void SharedSleeper::wake(Futex &word, uint32_t) {
  syscall(SYS_futex, &word, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

} // namespace nn::runtime
