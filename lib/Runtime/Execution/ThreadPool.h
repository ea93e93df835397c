#ifndef NN_RUNTIME_EXECUTION_THREADPOOL_H
#define NN_RUNTIME_EXECUTION_THREADPOOL_H

#include "Runtime/Support/Array.h"

#include <atomic>

namespace nn::runtime {

/// Splits short loops between the calling thread and workers, which start when
/// a loop first needs them. ThreadPool.cpp opens with the protocol.
class ThreadPool : public Allocated<128> {
public:
  /// `size` counts the caller. Without the memory for that, the pool has no
  /// workers.
  explicit ThreadPool(uint32_t size);
  ~ThreadPool();

  /// The process's pool. It may be used after fork and during exit. Null if
  /// there is no memory.
  static ThreadPool *shared();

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
  Array<Share> shares;   ///< The caller's is the first.
  Array<Worker> workers; ///< Worker i has share i + 1.
  alignas(128) std::atomic<int32_t> runs = 0;
  /// Held for the length of a loop. It guards the members below.
  alignas(128) std::atomic<bool> busy = false;
  uint32_t workerCount = 0;
  bool cannotStartMore = false;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_THREADPOOL_H
