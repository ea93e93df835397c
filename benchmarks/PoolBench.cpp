// Times the thread pool's hand-off: a loop of two items that each wait for a
// fixed time, less that time.

#include "Runtime/Execution/ThreadPool.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <gtest/gtest.h>

using Clock = std::chrono::steady_clock;

TEST(Pool, HandOff) {
  static constexpr std::chrono::nanoseconds itemTime(3000);
  nn_task wait = [](void *, int64_t begin, int64_t end, int64_t) {
    for (auto until = Clock::now() + itemTime * (end - begin);
         Clock::now() < until;) {
    }
  };
  nn::runtime::ThreadPool pool(2);
  std::vector<std::chrono::nanoseconds> extras(20000);
  for (auto &extra : extras) {
    auto start = Clock::now();
    pool.parallelFor(2, wait, nullptr, 2);
    extra = Clock::now() - start - itemTime;
  }
  std::ranges::sort(extras);
  std::printf("Handing work to a second thread and back: %ld ns\n",
              static_cast<long>(extras[extras.size() / 2].count()));
}
