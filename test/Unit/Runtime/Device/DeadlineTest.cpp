#include "DeviceFixture.h"
#include "Runtime/Device/AdaptiveTimeout.h"

#include <csignal>
#include <sys/wait.h>
#include <thread>

using namespace nn::runtime;
using testing::HasSubstr;

namespace {

using Deadlines = MoodyFixture;

TEST_F(Deadlines, HangNeedsNoOptionAndARestartCuresIt) {
  TestRun run(model);
  expectRun(run, NN_FALLBACK_NONE, {"npu"});
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_HANG, 0));
  expectRun(run, NN_FALLBACK_STEP, {"cpu"});
  EXPECT_EQ(run.step(0).status, NN_DEADLINE_MISSED);
  EXPECT_THAT(childProcesses(), testing::IsEmpty());
  EXPECT_OK(nn_execution_clear_faults(run.execution));
  expectRun(run, NN_FALLBACK_NONE, {"npu"});
}

TEST_F(Deadlines, SpinningIsNoProgressButCompilingIs) {
  TestRun spinning(inMood("spins"), withMoodyDriver);
  expectRun(spinning, NN_FALLBACK_STEP, {"cpu"});
  EXPECT_THAT(spinning.step(0).cause, HasSubstr("deadline passed"));
  TestRun compiling(inMood("compiles"), withMoodyDriver);
  expectRun(compiling, NN_FALLBACK_NONE, {"npu"});
}

TEST_F(Deadlines, SlowDeviceIsTimedInTheBackgroundAndThenUsed) {
  inMood("dawdles");
  SharedCompilation compilation = finish([](nn_compilation *open) {
    withMoodyDriver(open);
    EXPECT_OK(nn_compilation_set_quarantine(open, 0, 0, 0));
  });
  TestRun run(compilation.get());
  expectRun(run, NN_FALLBACK_STEP, {"cpu"});
  EXPECT_TRUE(comesToUseTheDevice(run));
  expectRun(run, NN_FALLBACK_NONE, {"npu"});
  // None of the runs in between waited for a host.
  EXPECT_LE(healthOf(compilation).restarts, 2);
}

TEST_F(Deadlines, OpeningAndPreparingHaveThem) {
  for (const char *mood : {"hangs in open", "hangs in prepare"}) {
    TestRun run(inMood(mood), [](nn_compilation *open) {
      withMoodyDriver(open);
      EXPECT_OK(nn_compilation_set_timeout(open, 50 * millisecond));
    });
    expectRun(run, NN_FALLBACK_STEP, {"cpu"});
    EXPECT_EQ(run.step(0).status, NN_DEADLINE_MISSED);
    EXPECT_THAT(childProcesses(), testing::IsEmpty());
  }
}

/// As when a container is frozen: both sides stop, and the clock goes on.
TEST_F(Deadlines, DriverMayDieOrHangInAnyCall) {
  for (std::string mood :
       {"dies in open", "dies in prepare", "dies in copy", "hangs in copy",
        "dies in close", "hangs in close"}) {
    SCOPED_TRACE(mood);
    TestRun run(inMood(mood.c_str()), withMoodyDriver);
    EXPECT_EQ(run.result(), answer);
    EXPECT_EQ(run.ranOn(), Names{mood.ends_with("close") ? "npu" : "cpu"});
  }
}

TEST_F(Deadlines, SuspensionDoesNotCount) {
  pid_t application = fork();
  if (application == 0) {
    auto run = std::make_unique<TestRun>(model);
    expectRun(*run, NN_FALLBACK_NONE, {"npu"});
    pid_t host = hostProcesses().at(0);
    kill(host, SIGSTOP);
    std::jthread freezer([&] {
      usleep(20'000);
      kill(getpid(), SIGSTOP);
      usleep(20'000);
      kill(host, SIGCONT);
    });
    expectRun(*run, NN_FALLBACK_NONE, {"npu"});
    run.reset();
    _exit(HasFailure());
  }
  int status = -1;
  waitpid(application, &status, WUNTRACED);
  ASSERT_TRUE(WIFSTOPPED(status));
  usleep(1'200'000);
  kill(application, SIGCONT);
  waitpid(application, &status, 0);
  EXPECT_EQ(status, 0);
}

int64_t waitFor(AdaptiveTimeout &adaptive, const AdaptiveTimeout::Run &run) {
  WaitBudget budget = adaptive.budgetFor(run);
  return budget.slack + budget.work;
}

void succeed(AdaptiveTimeout &adaptive, const AdaptiveTimeout::Run &run,
             int64_t time) {
  adaptive.recordSuccess(run, adaptive.budgetFor(run), time);
}

TEST(AdaptiveTimeout, FollowsTheCpuAndThenTheDevice) {
  AdaptiveTimeout adaptive;
  AdaptiveTimeout::Run first{
      .bytes = 100, .isFirstInSession = true, .cpuTime = second};
  EXPECT_EQ(waitFor(adaptive, first), 5 * second);
  succeed(adaptive, first, 300 * millisecond);
  succeed(adaptive, {100}, 10 * millisecond);
  EXPECT_EQ(waitFor(adaptive, {100}), 540 * millisecond);
  EXPECT_EQ(waitFor(adaptive, {200}), 660 * millisecond);
  EXPECT_EQ(waitFor(adaptive, {.bytes = 100, .mayFallBack = false}),
            10'040 * millisecond);
  EXPECT_FALSE(adaptive.covers(1000));
  // Small runs say nothing of a large one.
  for (int i = 0; i < 100; ++i)
    succeed(adaptive, {1}, 1);
  EXPECT_EQ(waitFor(adaptive, {100}), 540 * millisecond);
}

TEST(AdaptiveTimeout, HangsAndStallsDoNotStretchIt) {
  AdaptiveTimeout adaptive;
  succeed(adaptive, {100, true}, millisecond);
  succeed(adaptive, {100}, millisecond);
  for (int i = 0; i < 100; ++i)
    adaptive.recordMiss();
  EXPECT_EQ(waitFor(adaptive, {100}), 504 * millisecond);
  succeed(adaptive, {100}, 3600 * second);
  EXPECT_LT(waitFor(adaptive, {100}), 3 * second);
  for (int i = 0; i < 200; ++i)
    succeed(adaptive, {100}, millisecond);
  EXPECT_EQ(waitFor(adaptive, {100}), 504 * millisecond);
}

} // namespace
