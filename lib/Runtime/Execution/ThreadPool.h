#ifndef NN_RUNTIME_EXECUTION_THREADPOOL_H
#define NN_RUNTIME_EXECUTION_THREADPOOL_H

#include "nn/Runtime/model_abi.h"

#include <atomic>
#include <memory>

namespace nn::runtime {

/// Splits short loops between the calling thread and workers, which start when
/// a loop first needs them. ThreadPool.cpp opens with the protocol.
class ThreadPool {
public:
  /// `size` counts the caller.
  explicit ThreadPool(uint32_t size);
  ~ThreadPool();

  /// The process's pool. It may be used after fork and during exit.
  static ThreadPool &shared();

  uint32_t size() const { return threadLimit; }

  /// Uses at most `threads` threads, and gives tasks a `worker` below that. If
  /// another loop is in progress, the caller runs the whole range itself.
  void parallelFor(uint32_t threads, nn_task task, void *args, int64_t count);

private:
  class Mailbox;

  uint32_t startWorkers(uint32_t wanted);
  void stopWorkers();
  void forgetWorkers();

  uint32_t threadLimit;
  std::unique_ptr<Mailbox[]> mailboxes; ///< Mailbox i belongs to worker i + 1.
  /// Held for the length of a loop. It guards the members below.
  std::atomic<bool> busy = false;
  uint32_t workerCount = 0;
  bool cannotStartMore = false;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_THREADPOOL_H
