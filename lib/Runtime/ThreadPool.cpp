// Loops last a few microseconds, so the hand-off is built to move as few cache
// lines as it can. Each worker has a lane: one line, shared with the caller
// only.
//
//  1. The caller cuts the range into one contiguous share per thread, the same
//     every time, so that a worker finds its last layer's rows in its cache.
//  2. It writes each worker's share, cut into a few pieces, into its lane.
//  3. A worker claims pieces from the front, half of what is left at a time.
//  4. The caller runs its own share, then claims from the back whatever is
//     left in each lane. So it never waits for a worker that has not started.
//  5. It waits for the pieces that are still running.
//
// Both sides spin for a bounded time before they sleep on a futex.

#include "ThreadPool.h"

#include "Spin.h"

#include "CpuCount.h"
#include "FloatMode.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace nn::runtime {

using Word = std::atomic<uint32_t>;

static void sleepWhileEqual(Word &word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

static void wake(Word &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
}

/// False if `isReady` did not come true within the spinning time.
template <typename Condition>
static bool spinUntil(Condition isReady) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds spinTime(100);
  constexpr int pollsPerClockRead = 128;
  auto poll = [&] {
    for (int i = 0; i < pollsPerClockRead; ++i) {
      if (isReady())
        return true;
      spareSiblingThread();
    }
    return false;
  };
  if (poll())
    return true;
  for (auto end = Clock::now() + spinTime; Clock::now() < end;)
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

class ThreadPool::Lane {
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
      wake(isAsleep);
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
      sleepWhileEqual(state, seen | awaited);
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
      wake(state);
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
      sleepWhileEqual(isAsleep, 1);
    isAsleep = 0;
  }

  struct Share {
    nn_task task;
    void *args;
    int64_t begin, count;
    uint32_t pieces;
  };

  alignas(falseSharingRange) Word state = 0;
  Share share{};
  // Rarely written, so both sides keep this line in their caches.
  alignas(falseSharingRange) Word isAsleep = 0;
  uint32_t worker = 0;
  pthread_t thread{};
};

bool ThreadPool::Lane::start(uint32_t workerIndex) {
  worker = workerIndex;
  // The application's signals are for its own threads.
  sigset_t blocked, saved;
  sigfillset(&blocked);
  for (int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF})
    sigdelset(&blocked, own);
  pthread_sigmask(SIG_SETMASK, &blocked, &saved);
  auto entry = [](void *lane) -> void * {
    static_cast<Lane *>(lane)->work();
    return nullptr;
  };
  int error = pthread_create(&thread, nullptr, entry, this);
  pthread_sigmask(SIG_SETMASK, &saved, nullptr);
  if (error)
    return false;
  pthread_setname_np(thread, "nn-worker");
  // It would otherwise inherit the pinning of the thread that started it.
  if (cpu_set_t cpus; sched_getaffinity(getpid(), sizeof cpus, &cpus) == 0)
    pthread_setaffinity_np(thread, sizeof cpus, &cpus);
  return true;
}

void ThreadPool::Lane::stop() {
  state = stopping;
  isAsleep = 0;
  wake(isAsleep);
  pthread_join(thread, nullptr);
}

ThreadPool::ThreadPool(uint32_t size)
    : threadLimit(size), lanes(std::make_unique<Lane[]>(size - 1)) {}

ThreadPool::~ThreadPool() { stopWorkers(); }

ThreadPool &ThreadPool::shared() {
  // Never destroyed: other threads and later exit handlers may still run
  // models.
  static ThreadPool *pool = [] {
    auto *created = new ThreadPool(usableCpuCount());
    pthread_atfork(nullptr, nullptr, [] { shared().forgetWorkers(); });
    // This also runs when a library that holds the workers' code is unloaded.
    std::atexit([] { shared().stopWorkers(); });
    return created;
  }();
  return *pool;
}

uint32_t ThreadPool::startWorkers(uint32_t wanted) {
  while (workerCount < wanted && !cannotStartMore) {
    if (lanes[workerCount].start(workerCount + 1))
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
    lanes[workerCount - 1].stop();
}

/// The child of a fork has none of its parent's other threads.
void ThreadPool::forgetWorkers() {
  for (uint32_t i = 0; i + 1 < threadLimit; ++i)
    lanes[i].forgetWorker();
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
    lanes[i].post(task, args, partBegin(count, shares, i + 1),
                  partBegin(count, shares, i + 2));
  // One fence for all lanes lets their cache lines travel at the same time.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (uint32_t i = 0; i < helpers; ++i)
    lanes[i].wakeIfAsleep();

  task(args, 0, partBegin(count, shares, 1), 0);

  for (uint32_t i = 0; i < helpers; ++i)
    lanes[i].stealUnclaimed();
  for (uint32_t i = 0; i < helpers; ++i)
    lanes[i].awaitWorker();
  busy.store(false, std::memory_order_release);
}

} // namespace nn::runtime
