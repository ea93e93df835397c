#ifndef NN_RUNTIME_DEVICE_WORKER_H
#define NN_RUNTIME_DEVICE_WORKER_H

#include "Runtime/Platform/Futex.h"
#include "Runtime/Platform/WorkerThread.h"
#include "nn/Runtime/Platform/Fork.h"

namespace nn::runtime {

/// Does one job at a time, on a thread that the first job starts. The child of
/// a fork finds it idle.
class Worker {
public:
  Worker() = default;
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;
  ~Worker();

  /// Does nothing while it is busy. If the system allows no more threads, the
  /// job is done before this returns.
  void post(void (*job)(void *), void *argument);
  /// Until it is idle.
  void await();

private:
  enum : uint32_t { Idle, Busy, Ending };

  bool hasThread() const { return generation == processGeneration(); }
  static void *serve(void *opaque);

  ForkSafeMutex mutex;
  WorkerThread thread;
  std::atomic<uint32_t> generation = 0; ///< Of the process that has the thread.
  Futex state = Idle;
  void (*currentJob)(void *) = nullptr;
  void *currentArgument = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_WORKER_H
