#include "Runtime/Platform/WorkerThread.h"

#include "System.h"

#include <bit>
#include <csignal>
#include <initializer_list>
#include <pthread.h>

namespace nn::runtime {

bool WorkerThread::start(void *(*entry)(void *), void *argument) {
  sigset_t blocked, saved;
  sigfillset(&blocked);
  for (int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF})
    sigdelset(&blocked, own);
  pthread_sigmask(SIG_SETMASK, &blocked, &saved);
  pthread_t thread;
  int error = pthread_create(&thread, nullptr, entry, argument);
  pthread_sigmask(SIG_SETMASK, &saved, nullptr);
  if (error)
    return false;
  handle = std::bit_cast<uintptr_t>(thread);
  setUpWorker(thread);
  return true;
}

void WorkerThread::join() const {
  pthread_join(std::bit_cast<pthread_t>(handle), nullptr);
}

} // namespace nn::runtime
