#include "PlanFixture.h"

#include <csignal>
#include <random>
#include <thread>

namespace {

/// Four threads share isolated devices, inject faults at `deviceSteps` and kill
/// hosts. `check` sees each run. NN_SOAK_RUNS makes it longer.
void soak(const SharedCompilation &compilation,
          std::array<uint32_t, 3> deviceSteps,
          const std::function<void(TestRun &)> &check) {
  constexpr unsigned threadCount = 4;
  const char *asked = getenv("NN_SOAK_RUNS");
  const uint64_t runs = asked ? std::stoull(asked) : 2000;
  auto work = [&](unsigned seed) {
    std::mt19937 random(seed);
    SharedBurst burst = makeBurst(compilation);
    TestRun run(compilation.get());
    auto inject = [&](nn_fault fault) {
      EXPECT_OK(nn_execution_inject_fault(run.execution, fault,
                                          deviceSteps[random() % 3]));
    };
    for (uint64_t i = 0; i < runs / threadCount && !testing::Test::HasFailure();
         ++i) {
      EXPECT_OK(nn_execution_clear_faults(run.execution));
      unsigned roll = random() % 1000;
      if (roll < 150)
        inject(std::array{NN_FAULT_LAUNCH, NN_FAULT_ERROR,
                          NN_FAULT_CORRUPT}[roll % 3]);
      else if (roll < 165)
        inject(roll % 2 ? NN_FAULT_LOST : NN_FAULT_CRASH);
      else if (roll < 167)
        inject(NN_FAULT_HANG);
      else if (roll < 175)
        for (pid_t host : roll % 2 ? hostProcesses() : childProcesses())
          kill(host, SIGKILL);
      run.burst = random() % 2 ? burst.get() : nullptr;
      run.input[0] = float(random() % 100);
      check(run);
    }
  };
  std::array<std::jthread, threadCount> threads;
  for (unsigned i = 0; i < threadCount; ++i)
    threads[i] = std::jthread(work, i);
}

void forSoak(nn_compilation *open) {
  isolate(open);
  EXPECT_OK(nn_compilation_set_step_timeout(open, 100'000'000));
  EXPECT_OK(nn_compilation_set_result_checks(open, 1));
  EXPECT_OK(nn_compilation_set_quarantine(open, 3, 10'000, 100'000));
}

void expectAllKindsOfRuns(const nn_device_health &health) {
  EXPECT_GT(health.good_runs, 0);
  EXPECT_GT(health.restarts, 0);
  EXPECT_GT(health.mismatches, 0);
}

using Soak = DeviceFixture;

TEST_F(Soak, RandomFaultsAndKillsGiveNoWrongAnswer) {
  SharedCompilation compilation = finish(forSoak);
  soak(compilation, {0, 2, 4}, [&](TestRun &run) {
    ASSERT_EQ(run.result(), (Floats{11112 + 2 * run.input[0], answer[1]}));
    ASSERT_EQ(run.fallback() == NN_FALLBACK_NONE, run.ranOn() == asPlanned);
  });
  expectAllKindsOfRuns(healthOf(compilation));
}

struct PlanSoak : PlanFixture, testing::WithParamInterface<uint32_t> {};

TEST_P(PlanSoak, NorDoTheyWithTwoDevicesWavesLoopsAndChangesOfPlan) {
  model.entry.flags = GetParam();
  SharedCompilation compilation = finish([](nn_compilation *open) {
    forSoak(open);
    EXPECT_OK(nn_compilation_set_quarantine(open, 2, 2'000'000, 8'000'000));
  });
  std::array<std::atomic<bool>, 4> hasRun{};
  soak(compilation, {npuInLoop, dspInLoop, npuAtEnd}, [&](TestRun &run) {
    ASSERT_EQ(run.result(), (Floats{133 + 2 * run.input[0], answer[1]}));
    hasRun[run.report().plan] = true;
    // Or one quarantine would outlast all runs.
    if (run.report().plan == cpuAlone)
      usleep(500);
  });
  EXPECT_GT(std::count(hasRun.begin(), hasRun.end(), true), 1);
  for (const char *device : {"npu", "dsp"})
    expectAllKindsOfRuns(healthOf(compilation, device));
}

INSTANTIATE_TEST_SUITE_P(InOrderOrTimed, PlanSoak,
                         testing::Values(0, NN_ENTRY_TIMED));

} // namespace
