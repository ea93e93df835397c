#include "DeviceFixture.h"

#include <csignal>
#include <random>
#include <thread>

namespace {

using Soak = DeviceFixture;

/// Four threads share one isolated device, inject faults and kill its host.
/// NN_SOAK_RUNS makes it longer.
TEST_F(Soak, RandomFaultsAndKillsGiveNoWrongAnswer) {
  constexpr unsigned threadCount = 4;
  const char *asked = getenv("NN_SOAK_RUNS");
  const uint64_t runs = asked ? std::stoull(asked) : 2000;
  SharedCompilation compilation = finish([](nn_compilation *open) {
    isolate(open);
    EXPECT_OK(nn_compilation_set_step_timeout(open, 100'000'000));
    EXPECT_OK(nn_compilation_set_result_checks(open, 1));
    EXPECT_OK(nn_compilation_set_quarantine(open, 3, 10'000, 100'000));
  });

  auto soak = [&](unsigned seed) {
    std::mt19937 random(seed);
    SharedBurst burst = makeBurst(compilation);
    TestRun run(compilation.get());
    auto inject = [&](nn_fault fault) {
      EXPECT_OK(
          nn_execution_inject_fault(run.execution, fault, random() % 3 * 2));
    };
    for (uint64_t i = 0; i < runs / threadCount; ++i) {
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
      auto x = float(random() % 100);
      run.input[0] = x;
      ASSERT_EQ(run.result(), (Floats{11112 + 2 * x, answer[1]}));
      ASSERT_EQ(run.fallback() == NN_FALLBACK_NONE, run.ranOn() == asPlanned);
    }
  };
  std::array<std::jthread, threadCount> threads;
  for (unsigned i = 0; i < threadCount; ++i)
    threads[i] = std::jthread(soak, i);
  threads = {};

  nn_device_health health = healthOf(compilation);
  EXPECT_GT(health.good_runs, 0);
  EXPECT_GT(health.restarts, 0);
  EXPECT_GT(health.mismatches, 0);
}

} // namespace
