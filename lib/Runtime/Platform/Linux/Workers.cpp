#include "Runtime/Platform/Posix/System.h"

#include <sched.h>
#include <unistd.h>

namespace nn::runtime {

void setUpWorker(pthread_t thread) {
  pthread_setname_np(thread, "nn-worker");
  // It would otherwise inherit the pinning of the thread that started it.
  if (cpu_set_t cpus; sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0)
    pthread_setaffinity_np(thread, sizeof cpus, &cpus);
}

} // namespace nn::runtime
