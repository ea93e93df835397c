// Times the runtime's own work, on a chain of steps that each add one to two
// floats. Prints a Markdown table.

#include "TestModel.h"

#include <chrono>
#include <cstdio>

constexpr uint32_t stepCount = 32;

/// Nanoseconds for each step, as the median of batches.
static double timeStep(TestRun &run, nn_fallback expected) {
  constexpr int runsInBatch = 50;
  std::array<double, 41> batches;
  for (double &batch : batches) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < runsInBatch; ++i)
      run.run();
    batch = std::chrono::duration<double, std::nano>(
                std::chrono::steady_clock::now() - start)
                .count();
  }
  EXPECT_EQ(run.result(), (Floats{1 + stepCount, 2 + stepCount}));
  EXPECT_EQ(run.fallback(), expected);
  std::ranges::sort(batches);
  return batches[batches.size() / 2] / runsInBatch / stepCount;
}

TEST(Runtime, Overheads) {
  TestModel model;
  uint32_t last = TestModel::input;
  for (uint32_t step = 1; step <= stepCount; ++step) {
    uint32_t next = step == stepCount ? TestModel::output : model.addResident();
    model.addStep(onNpu, {std::exchange(last, next)}, {next}, 1);
  }
  auto row = [&](const char *name, bool isBurst, nn_fallback expected,
                 const Configure &configure) {
    nn_status status = NN_OK;
    nn_compilation *compilation = compile(model.get(), configure, status);
    ASSERT_EQ(status, NN_OK) << nn_last_error();
    TestRun run(compilation);
    if (isBurst)
      EXPECT_OK(
          nn_burst_create(compilation, NN_DEFAULT_BURST_POLL_NS, &run.burst));
    std::printf("| %s | %.0f |\n", name, timeStep(run, expected));
    nn_burst_free(run.burst);
    nn_compilation_free(compilation);
  };
  auto isolate = [](nn_compilation *open) {
    nn_compilation_set_isolation(open, nullptr);
  };

  std::puts("| Each step runs | ns for each step |\n|---|---|");
  row("On the CPU, with no device", false, NN_FALLBACK_NONE,
      [](nn_compilation *open) {
        nn_compilation_set_mode(open, NN_MODE_CPU_ONLY);
      });
  row("On the CPU, with the device quarantined", false, NN_FALLBACK_STEP,
      [](nn_compilation *open) {
        nn_compilation_inject_fault(open, NN_FAULT_LAUNCH, NN_ALL_DEVICE_STEPS);
      });
  row("On sim, in process", false, NN_FALLBACK_NONE, {});
  row("On sim, over a socket", false, NN_FALLBACK_NONE, isolate);
  row("On sim, in a polling burst", true, NN_FALLBACK_NONE, isolate);
}
