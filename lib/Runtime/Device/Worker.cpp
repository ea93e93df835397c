#include "Worker.h"

#include <mutex>

namespace nn::runtime {

Worker::~Worker() {
  if (!hasThread())
    return;
  await();
  state = Ending;
  futexWakeAll(state);
  thread.join();
}

void Worker::post(void (*job)(void *), void *argument) {
  std::lock_guard lock(mutex);
  if (hasThread() && state == Busy)
    return;
  currentJob = job;
  currentArgument = argument;
  state = Busy;
  if (hasThread())
    return futexWakeAll(state);
  if (thread.start(serve, this))
    generation = processGeneration();
  else
    job(argument);
}

void Worker::await() {
  while (hasThread() && state == Busy)
    futexWait(state, Busy);
}

void *Worker::serve(void *opaque) {
  auto &self = *static_cast<Worker *>(opaque);
  for (uint32_t seen = 0; (seen = self.state) != Ending;) {
    if (seen == Idle) {
      futexWait(self.state, Idle);
      continue;
    }
    self.currentJob(self.currentArgument);
    self.state = Idle;
    futexWakeAll(self.state);
  }
  return nullptr;
}

} // namespace nn::runtime
