#include "Runtime/Platform/WorkerThread.h"

#include "Win32.h"

#include <bit>
#include <process.h>

namespace nn::runtime {

bool WorkerThread::start(void *(*entry)(void *), void *argument) {
  // On x86-64 they differ only in the result, which nobody reads.
  handle =
      _beginthreadex(nullptr, 0, std::bit_cast<unsigned (*)(void *)>(entry),
                     argument, 0, nullptr);
  return handle != 0;
}

void WorkerThread::join() const {
  Handle thread(std::bit_cast<HANDLE>(handle));
  WaitForSingleObject(thread.get(), INFINITE);
}

} // namespace nn::runtime
