// Loops last a few microseconds, so the hand-off is built to move as few cache
// lines as it can. Each thread has a share, which lies in one line.
//
//  1. The caller cuts the range into one contiguous share per thread, the same
//     every time, so that a worker finds its last layer's rows in its cache.
//  2. It writes each share, cut into a few pieces, into its line.
//  3. Each thread claims its own pieces from the front, half of what is left at
//     a time.
//  4. The caller then claims from the back whatever the workers have left, so
//     it never waits for one that has not started. A worker that has long been
//     idle does the same for the caller, whose core may be the slower.
//  5. The caller waits for the pieces that are still running.
//
// Both sides spin for a bounded time before they sleep on a futex.

#include "ThreadPool.h"

#include "Runtime/Platform/CpuCount.h"
#include "Runtime/Platform/FloatMode.h"
#include "Runtime/Platform/Futex.h"
#include "Runtime/Platform/Spin.h"
#include "Runtime/Platform/WorkerThread.h"
#include "nn/Runtime/Platform/Clock.h"
#include "nn/Runtime/Platform/Fork.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace nn::runtime {

/// Waking a thread takes about as long as this. Inside a run, more work is sure
/// to come, and a thread that sleeps may come back on a worse core.
constexpr int64_t spinTime = millisecond / 10, spinTimeInRun = 2 * millisecond;

/// False if `isReady` did not come true while `mayGoOn` of the time so far.
template <typename Condition, typename Limit>
static bool spinUntil(Condition isReady, Limit mayGoOn) {
  constexpr int pollsPerClockRead = 128;
  auto poll = [&] {
    for (int i = 0; i < pollsPerClockRead; ++i) {
      if (isReady())
        return true;
      relaxCpu();
    }
    return false;
  };
  if (poll())
    return true;
  for (auto start = now(); mayGoOn(now() - start);)
    if (poll())
      return true;
  return false;
}

/// Where part `index` begins when `count` items are cut into `parts`.
static int64_t partBegin(int64_t count, uint32_t parts, uint32_t index) {
  return count / parts * index + std::min<int64_t>(index, count % parts);
}

/// Twice a cache line, since x86 prefetches lines in pairs.
constexpr size_t falseSharingRange = 128;

class alignas(falseSharingRange) ThreadPool::Share {
public:
  void post(nn_task newTask, void *newArgs, int64_t first, int64_t end,
            uint32_t threads) {
    task = newTask;
    args = newArgs;
    begin = first;
    count = end - first;
    pieces = std::min<int64_t>(count, maxPieces);
    state.store(pieces * oneBack + threads * oneThread,
                std::memory_order_release);
  }
  void clear() { state = 0; }

  bool hasPieces() const { return unclaimed(state.load()) > 0; }

  /// Runs pieces until none is left. Only the caller's need not be awaited.
  void runAll(uint32_t worker, bool isOwn) {
    uint32_t held = 0, seen = state.load(std::memory_order_relaxed);
    while (unclaimed(seen) > 0 && worker < seen / oneThread) {
      // An owner that has not begun is likely far away: take it all.
      uint32_t taken = isOwn ? (unclaimed(seen) + 1) / 2
                       : front(seen) == 0 && worker == 0 ? unclaimed(seen)
                                                         : 1;
      uint32_t holds = worker != 0 && !held ? oneRunning : 0;
      if (!state.compare_exchange_weak(
              seen,
              seen + holds + (isOwn ? taken * oneFront : -taken * oneBack)))
        continue;
      held += holds;
      uint32_t first = isOwn ? front(seen) : back(seen) - taken;
      task(args, begin + partBegin(count, pieces, first),
           begin + partBegin(count, pieces, first + taken), worker);
      seen = state.load(std::memory_order_relaxed);
    }
    if (held && (state.fetch_sub(held) & awaited))
      futexWake(state);
  }

  void awaitWorkers() {
    if (spinUntil([&] { return !(state.load() & running); },
                  [](int64_t time) { return time < spinTimeInRun; }))
      return;
    for (uint32_t seen; (seen = state.fetch_or(awaited)) & running;)
      futexWait(state, seen | awaited);
  }

private:
  // The pieces [front, back) of `state` are unclaimed. A worker reads the other
  // members only while it counts as running, and the caller writes them only
  // while none does. The highest bits are the number of threads that the loop
  // may use.
  static constexpr uint32_t maxPieces = 8;
  static constexpr uint32_t oneFront = 1, oneBack = 1 << 4, oneRunning = 1 << 8,
                            running = 15 * oneRunning, awaited = 1 << 12,
                            oneThread = 1 << 13;
  static uint32_t front(uint32_t seen) { return seen & 15; }
  static uint32_t back(uint32_t seen) { return (seen >> 4) & 15; }
  static uint32_t unclaimed(uint32_t seen) { return back(seen) - front(seen); }

  Futex state = 0;
  uint32_t pieces = 0;
  nn_task task = nullptr;
  void *args = nullptr;
  int64_t begin = 0, count = 0;
};

class ThreadPool::Worker {
public:
  bool start(ThreadPool &owner, uint32_t index) {
    pool = &owner;
    number = index;
    auto entry = [](void *worker) -> void * {
      static_cast<Worker *>(worker)->work();
      return nullptr;
    };
    return thread.start(entry, this);
  }

  void stop() {
    isStopping = true;
    isAsleep = 0;
    futexWake(isAsleep);
    thread.join();
  }

  void forget() {
    isStopping = false;
    isAsleep = 0;
  }

  /// Needs a full fence after `post`, or the worker could miss both.
  void wakeIfAsleep() {
    if (isAsleep.load(std::memory_order_relaxed) && isAsleep.exchange(0))
      futexWake(isAsleep);
  }

private:
  void work() {
    StandardFloatMode floatMode;
    Share &own = pool->shares[number];
    auto isWanted = [&] { return own.hasPieces() || isStopping; };
    while (!isStopping) {
      own.runAll(number, /*isOwn=*/true);
      bool hasLooked = false;
      auto mayGoOn = [&](int64_t time) {
        if (!std::exchange(hasLooked, true))
          pool->shares[0].runAll(number, /*isOwn=*/false);
        return time < spinTime ||
               (time < spinTimeInRun &&
                pool->runs.load(std::memory_order_relaxed) > 0);
      };
      if (spinUntil(isWanted, mayGoOn))
        continue;
      isAsleep = 1;
      if (!isWanted())
        futexWait(isAsleep, 1);
      isAsleep = 0;
    }
  }

  // Rarely written, so both sides keep this line in their caches.
  alignas(falseSharingRange) Futex isAsleep = 0;
  std::atomic<bool> isStopping = false;
  uint32_t number = 0;
  ThreadPool *pool = nullptr;
  WorkerThread thread;
};

ThreadPool::ThreadPool(uint32_t size) : threadLimit(size) {
  if (shares.create(size) != NN_OK || workers.create(size - 1) != NN_OK)
    threadLimit = 1;
}

ThreadPool::~ThreadPool() { stopWorkers(); }

ThreadPool *ThreadPool::shared() {
  // Never destroyed: other threads and later exit handlers may still run
  // models.
  static std::atomic<ThreadPool *> published = nullptr;
  ThreadPool *pool = published;
  if (pool)
    return pool;
  // Threads that race here each add these, which does no harm.
  callInChildOfEachFork([] {
    if (ThreadPool *own = published)
      own->forgetWorkers();
  });
  // This also runs when a library that holds the workers' code is unloaded.
  std::atexit([] {
    if (ThreadPool *own = published)
      own->stopWorkers();
  });
  auto *created = new ThreadPool(usableCpuCount());
  if (!published.compare_exchange_strong(pool, created))
    delete created;
  return published;
}

uint32_t ThreadPool::startWorkers(uint32_t wanted) {
  while (workerCount < wanted && !cannotStartMore) {
    if (workers[workerCount].start(*this, workerCount + 1))
      ++workerCount;
    else
      cannotStartMore = true;
  }
  return std::min(workerCount, wanted);
}

/// Leaves the pool busy for good, so that later loops run on their callers.
void ThreadPool::stopWorkers() {
  if (busy.exchange(true))
    return;
  for (; workerCount > 0; --workerCount)
    workers[workerCount - 1].stop();
}

/// The child of a fork has none of its parent's other threads.
void ThreadPool::forgetWorkers() {
  for (Worker &worker : workers)
    worker.forget();
  for (Share &share : shares)
    share.clear();
  runs = 0;
  workerCount = 0;
  cannotStartMore = false;
  busy = false;
}

void ThreadPool::parallelFor(uint32_t threads, nn_task task, void *args,
                             int64_t count) {
  if (count <= 0)
    return;
  uint32_t wanted = std::min<int64_t>(std::min(threads, threadLimit), count);
  if (wanted <= 1 || busy.exchange(true, std::memory_order_acquire))
    return task(args, 0, count, 0);

  uint32_t used = startWorkers(wanted - 1) + 1;
  for (uint32_t i = used; i-- > 0;)
    shares[i].post(task, args, partBegin(count, used, i),
                   partBegin(count, used, i + 1), used);
  // One fence for all shares lets their cache lines travel at the same time.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (uint32_t i = 1; i < used; ++i)
    workers[i - 1].wakeIfAsleep();

  for (uint32_t i = 0; i < used; ++i)
    shares[i].runAll(0, /*isOwn=*/i == 0);
  for (uint32_t i = 0; i < used; ++i)
    shares[i].awaitWorkers();
  busy.store(false, std::memory_order_release);
}

} // namespace nn::runtime
