#include "Runtime/Platform/WorkerThread.h"

#include <bit>
#include <csignal>
#include <initializer_list>
#include <pthread.h>
#include <unistd.h>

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
  pthread_setname_np(thread, "nn-worker");
  // It would otherwise inherit the pinning of the thread that started it.
  if (cpu_set_t cpus; sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0)
    pthread_setaffinity_np(thread, sizeof cpus, &cpus);
  return true;
}

void WorkerThread::join() const {
  pthread_join(std::bit_cast<pthread_t>(handle), nullptr);
}

} // namespace nn::runtime
