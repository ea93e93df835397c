#include "Runtime/Platform/Futex.h"

#include "Runtime/Support/Text.h"
#include "Win32.h"
#include "nn/Runtime/Platform/Clock.h"

namespace nn::runtime {

void futexWait(Futex &word, uint32_t value) {
  WaitOnAddress(&word, &value, sizeof value, INFINITE);
}
void futexWaitFor(Futex &word, uint32_t value, int64_t nanoseconds) {
  WaitOnAddress(&word, &value, sizeof value,
                millisecondsUntil(deadlineAfter(nanoseconds)));
}
void futexWake(Futex &word) { WakeByAddressSingle(&word); }
void futexWakeAll(Futex &word) { WakeByAddressAll(&word); }

// Those wake no other process. So a sleeper waits on an event that is named
// after it, and which keeps a wake that comes too early.

static std::array<char, 40> nameEvent(uint32_t sleeper) {
  std::array<char, 40> name{};
  formatText(name, "Local\\nn-mlir-sleeper-%u", sleeper);
  return name;
}

SharedSleeper::SharedSleeper() {
  static std::atomic<uint32_t> count;
  do {
    if (event)
      CloseHandle(event);
    number = (GetCurrentProcessId() << 10) + ++count;
    event = CreateEventA(nullptr, false, false, nameEvent(number).data());
  } while (number == 0 || (event && GetLastError() == ERROR_ALREADY_EXISTS));
}

SharedSleeper::~SharedSleeper() {
  if (event)
    CloseHandle(event);
}

void SharedSleeper::wait(Futex &word, uint32_t value,
                         int64_t nanoseconds) const {
  if (word == value &&
      WaitForSingleObject(
          event, millisecondsUntil(deadlineAfter(nanoseconds))) == WAIT_FAILED)
    Sleep(1);
}

void SharedSleeper::wake(Futex &, uint32_t sleeper) {
  if (Handle event{
          OpenEventA(EVENT_MODIFY_STATE, false, nameEvent(sleeper).data())})
    SetEvent(event.get());
}

} // namespace nn::runtime
