// Loops last a few microseconds, so the hand-off is built to move as few cache
// lines as it can. Each worker has a mailbox: one line, shared with the caller
// only.
//
//  1. The caller cuts the range into one contiguous share per thread, the same
//     every time, so that a worker finds its last layer's rows in its cache.
//  2. It writes each worker's share, cut into a few pieces, into its mailbox.
//  3. A worker claims pieces from the front, half of what is left at a time.
//  4. The caller runs its own share, then claims from the back whatever is
//     left in each mailbox. So it never waits for a worker that has not
//     started.
//  5. It waits for the pieces that are still running.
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

namespace nn::runtime {

/// False if `isReady` did not come true within the spinning time.
template <typename Condition>
static bool spinUntil(Condition isReady) {
  constexpr int64_t spinTime = millisecond / 10;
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
  for (auto end = now() + spinTime; now() < end;)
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

class ThreadPool::Mailbox {
public:
  // ---- The caller's side ----

  bool start(uint32_t workerIndex);
  void stop();
  void forgetWorker() {
    state = 0;
    isAsleep = 0;
  }

  void post(nn_task task, void *args, int64_t begin, int64_t end) {
    uint32_t pieces = std::min<int64_t>(end - begin, piecesPerShare);
    share = {task, args, begin, end - begin, pieces};
    state.store(pieces * oneBack, std::memory_order_release);
  }

  /// Needs a full fence after `post`, or the worker could miss both.
  void wakeIfAsleep() {
    if (isAsleep.load(std::memory_order_relaxed) && isAsleep.exchange(0))
      futexWake(isAsleep);
  }

  void stealUnclaimed() {
    uint32_t seen = state.load(std::memory_order_relaxed);
    while (unclaimed(seen) > 0) {
      // A worker that has not begun is likely far away: take it all.
      uint32_t taken = front(seen) == 0 ? unclaimed(seen) : 1;
      if (state.compare_exchange_weak(seen, seen - taken * oneBack)) {
        runPieces(back(seen) - taken, back(seen), 0);
        seen = state.load(std::memory_order_relaxed);
      }
    }
  }

  void awaitWorker() {
    if (spinUntil([&] { return !(state.load() & running); }))
      return;
    for (uint32_t seen; (seen = state.fetch_or(awaited)) & running;)
      futexWait(state, seen | awaited);
  }

private:
  // The pieces [front, back) of `state` are unclaimed. The worker reads `share`
  // only while `running` is set, and the caller writes it only while it is not.
  static constexpr uint32_t piecesPerShare = 4;
  static constexpr uint32_t oneFront = 1, oneBack = 1 << 8;
  static constexpr uint32_t running = 1 << 16, awaited = 1 << 17,
                            stopping = 1 << 18;
  static uint32_t front(uint32_t seen) { return seen & 0xff; }
  static uint32_t back(uint32_t seen) { return (seen >> 8) & 0xff; }
  static uint32_t unclaimed(uint32_t seen) { return back(seen) - front(seen); }

  void runPieces(uint32_t first, uint32_t last, uint32_t workerIndex) const {
    share.task(
        share.args, share.begin + partBegin(share.count, share.pieces, first),
        share.begin + partBegin(share.count, share.pieces, last), workerIndex);
  }

  // ---- The worker's side ----

  void work() {
    StandardFloatMode floatMode;
    while (true) {
      uint32_t seen = state.load(std::memory_order_relaxed);
      if (unclaimed(seen) > 0)
        claimAndRun(seen);
      else if (seen & running)
        finish();
      else if (seen & stopping)
        return;
      else
        awaitCaller();
    }
  }

  void claimAndRun(uint32_t seen) {
    uint32_t taken = (unclaimed(seen) + 1) / 2;
    if (state.compare_exchange_weak(seen, (seen + taken * oneFront) | running))
      runPieces(front(seen), front(seen) + taken, worker);
  }

  void finish() {
    if (state.fetch_and(~running) & awaited)
      futexWake(state);
  }

  void awaitCaller() {
    auto isWanted = [&] {
      uint32_t seen = state.load();
      return unclaimed(seen) > 0 || (seen & stopping);
    };
    if (spinUntil(isWanted))
      return;
    isAsleep = 1;
    if (!isWanted())
      futexWait(isAsleep, 1);
    isAsleep = 0;
  }

  struct Share {
    nn_task task;
    void *args;
    int64_t begin, count;
    uint32_t pieces;
  };

  alignas(falseSharingRange) Futex state = 0;
  Share share{};
  // Rarely written, so both sides keep this line in their caches.
  alignas(falseSharingRange) Futex isAsleep = 0;
  uint32_t worker = 0;
  WorkerThread thread;
};

bool ThreadPool::Mailbox::start(uint32_t workerIndex) {
  worker = workerIndex;
  auto entry = [](void *mailbox) -> void * {
    static_cast<Mailbox *>(mailbox)->work();
    return nullptr;
  };
  return thread.start(entry, this);
}

void ThreadPool::Mailbox::stop() {
  state = stopping;
  isAsleep = 0;
  futexWake(isAsleep);
  thread.join();
}

ThreadPool::ThreadPool(uint32_t size)
    : threadLimit(size), mailboxes(std::make_unique<Mailbox[]>(size - 1)) {}

ThreadPool::~ThreadPool() { stopWorkers(); }

ThreadPool &ThreadPool::shared() {
  // Never destroyed: other threads and later exit handlers may still run
  // models.
  static ThreadPool *pool = [] {
    auto *created = new ThreadPool(usableCpuCount());
    callInChildOfEachFork([] { shared().forgetWorkers(); });
    // This also runs when a library that holds the workers' code is unloaded.
    std::atexit([] { shared().stopWorkers(); });
    return created;
  }();
  return *pool;
}

uint32_t ThreadPool::startWorkers(uint32_t wanted) {
  while (workerCount < wanted && !cannotStartMore) {
    if (mailboxes[workerCount].start(workerCount + 1))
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
    mailboxes[workerCount - 1].stop();
}

/// The child of a fork has none of its parent's other threads.
void ThreadPool::forgetWorkers() {
  for (uint32_t i = 0; i + 1 < threadLimit; ++i)
    mailboxes[i].forgetWorker();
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

  uint32_t helpers = startWorkers(wanted - 1), shares = helpers + 1;
  for (uint32_t i = 0; i < helpers; ++i)
    mailboxes[i].post(task, args, partBegin(count, shares, i + 1),
                      partBegin(count, shares, i + 2));
  // One fence for all mailboxes lets their cache lines travel at the same time.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (uint32_t i = 0; i < helpers; ++i)
    mailboxes[i].wakeIfAsleep();

  task(args, 0, partBegin(count, shares, 1), 0);

  for (uint32_t i = 0; i < helpers; ++i)
    mailboxes[i].stealUnclaimed();
  for (uint32_t i = 0; i < helpers; ++i)
    mailboxes[i].awaitWorker();
  busy.store(false, std::memory_order_release);
}

} // namespace nn::runtime
