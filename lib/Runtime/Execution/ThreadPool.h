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

  /// Between the two, idle workers stay awake for longer.
  void beginRun() { runs.fetch_add(1, std::memory_order_relaxed); }
  void endRun() { runs.fetch_sub(1, std::memory_order_relaxed); }

private:
  class Share;
  class Worker;

  uint32_t startWorkers(uint32_t wanted);
  void stopWorkers();
  void forgetWorkers();

  uint32_t threadLimit;
  std::unique_ptr<Share[]> shares;   ///< The caller's is the first.
  std::unique_ptr<Worker[]> workers; ///< Worker i has share i + 1.
  alignas(128) std::atomic<int32_t> runs = 0;
  /// Held for the length of a loop. It guards the members below.
  alignas(128) std::atomic<bool> busy = false;
  uint32_t workerCount = 0;
  bool cannotStartMore = false;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_THREADPOOL_H
