#ifndef NN_RUNTIME_PLATFORM_WORKERTHREAD_H
#define NN_RUNTIME_PLATFORM_WORKERTHREAD_H

#include <cstdint>

namespace nn::runtime {

/// A thread that takes none of the application's signals, and may run on any of
/// the process's CPUs. Unlike std::thread, it may be forgotten after a fork.
class WorkerThread {
public:
  /// False if the system allows no more threads.
  bool start(void *(*entry)(void *), void *argument);
  void join() const;

private:
  uintptr_t handle = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_WORKERTHREAD_H
