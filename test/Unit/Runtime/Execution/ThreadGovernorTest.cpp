#include "Runtime/Execution/ThreadGovernor.h"

#include <gtest/gtest.h>

using nn::runtime::ThreadGovernor;

/// The share of some runs that use threads, if they take these many
/// nanoseconds.
static double shareOfThreads(ThreadGovernor &governor, int64_t together,
                             int64_t alone, uint64_t growth = 0) {
  constexpr int runs = 10000;
  int shared = 0;
  for (int run = 0; run < runs; ++run) {
    bool shares = governor.sharesWork(run * growth);
    shared += shares;
    if (governor.isTiming())
      governor.record(shares ? together : alone);
  }
  return double(shared) / runs;
}

TEST(ThreadGovernor, FollowsWhicheverWayIsFaster) {
  ThreadGovernor governor;
  EXPECT_GT(shareOfThreads(governor, 100'000, 150'000), 0.99);
  EXPECT_LT(shareOfThreads(governor, 300'000, 150'000), 0.12);
  EXPECT_LT(shareOfThreads(governor, 300'000, 150'000), 0.01);
  EXPECT_GT(shareOfThreads(governor, 100'000, 150'000), 0.88);
}

TEST(ThreadGovernor, NeverTriesALongStepAlone) {
  ThreadGovernor governor;
  EXPECT_EQ(shareOfThreads(governor, 5'000'000, 9'000'000), 1);
}

TEST(ThreadGovernor, DoesNotCompareRunsOfDifferentSizes) {
  ThreadGovernor governor;
  EXPECT_EQ(shareOfThreads(governor, 300'000, 150'000, /*growth=*/4), 1);
}
