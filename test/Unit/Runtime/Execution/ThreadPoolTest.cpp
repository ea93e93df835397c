#include "Runtime/Execution/ThreadPool.h"
#include "Runtime/Platform/Linux/Cgroup.h"
#include "TemporaryFolder.h"

#include <fstream>
#include <gtest/gtest.h>
#include <thread>

using namespace nn::runtime;
using namespace std::chrono_literals;

namespace {

template <typename Body>
void loop(ThreadPool &pool, uint32_t threads, int64_t count, Body body) {
  auto task = [](void *args, int64_t begin, int64_t end, int64_t worker) {
    (*static_cast<Body *>(args))(begin, end, worker);
  };
  pool.parallelFor(threads, task, &body, count);
}

void expectEachItemOnce(ThreadPool &pool, uint32_t threads, int64_t count) {
  std::vector<int> visits(count);
  std::vector<std::atomic<bool>> isWorking(threads);
  loop(pool, threads, count, [&](int64_t begin, int64_t end, int64_t worker) {
    ASSERT_LT(begin, end);
    ASSERT_LT(worker, threads);
    EXPECT_FALSE(isWorking[worker].exchange(true));
    for (int64_t i = begin; i < end; ++i)
      ++visits[i];
    isWorking[worker] = false;
  });
  EXPECT_EQ(visits, std::vector<int>(count, 1));
}

/// Where each worker began. No task ends until all have begun, so nothing can
/// be stolen first, and the caller has to wait for a slow worker.
std::vector<int64_t> meet(ThreadPool &pool, uint32_t threads, int64_t count) {
  std::vector<int64_t> firstItems(threads, -1);
  std::atomic<uint32_t> arrived = 0;
  loop(pool, threads, count, [&](int64_t begin, int64_t, int64_t worker) {
    if (firstItems[worker] >= 0)
      return;
    ++arrived;
    while (arrived < threads)
      std::this_thread::yield();
    std::this_thread::sleep_for(worker * 1ms);
    firstItems[worker] = begin;
  });
  return firstItems;
}

TEST(ThreadPool, CoversEveryRangeOnce) {
  ThreadPool pool(8);
  for (uint32_t threads : {1, 2, 3, 8, 20})
    for (int64_t count = 0; count < 2000; count += 1 + count / 16)
      expectEachItemOnce(pool, threads, count);
}

TEST(ThreadPool, SleepingWorkersWakeToTheSameShares) {
  ThreadPool pool(4);
  for (int round = 0; round < 5; ++round) {
    EXPECT_EQ(meet(pool, 4, 102), (std::vector<int64_t>{0, 26, 52, 77}));
    std::this_thread::sleep_for(2ms);
  }
}

TEST(ThreadPool, CallerStealsFromAStalledWorker) {
  ThreadPool pool(2);
  std::atomic<bool> lastItemIsDone = false;
  int64_t lastItemsWorker = -1;
  loop(pool, 2, 80, [&](int64_t, int64_t end, int64_t worker) {
    if (end == 80) {
      lastItemsWorker = worker;
      lastItemIsDone = true;
    }
    while (worker == 1 && !lastItemIsDone)
      std::this_thread::yield();
  });
  EXPECT_EQ(lastItemsWorker, 0);
}

TEST(ThreadPool, ServesSeveralCallers) {
  ThreadPool pool(3);
  std::array<std::jthread, 4> callers;
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      for (int i = 0; i < 2000; ++i)
        expectEachItemOnce(pool, 3, i % 300);
    });
}

TEST(ThreadPool, WorksAfterForkAndAtExit) {
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer cannot start threads after a fork";
#endif
  ThreadPool &pool = *ThreadPool::shared();
  std::vector<int64_t> inParent = meet(pool, pool.size(), 1000);
  EXPECT_EXIT(std::exit(meet(pool, pool.size(), 1000) != inParent),
              testing::ExitedWithCode(0), "");
}

TEST(CpuCount, TakesTheTightestQuota) {
  nn::run::TemporaryFolder root(testing::TempDir());
  auto write = [&](const char *path, const char *text) {
    create_directories((root.path() / path).parent_path());
    std::ofstream(root.path() / path) << text;
  };
  EXPECT_EQ(cgroupCpuLimit(root.path().c_str()), UINT32_MAX);
  write("proc/self/cgroup", "3:cpu,cpuacct:/old\n0::/pod/job\n");
  write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroupCpuLimit(root.path().c_str()), 3U);
  write("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroupCpuLimit(root.path().c_str()), 1U);
}

} // namespace
