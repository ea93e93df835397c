// Times the runtime's own work, on a chain of steps that each add one to two
// floats. Prints a Markdown table.

#include "AllocationCount.h"
#include "DeviceFixture.h"

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <list>

constexpr uint32_t stepCount = 32;
constexpr int batchCount = 101, runsInBatch = 50;

namespace {

/// One way to run the chain.
class Row {
public:
  Row(const char *name, int32_t device, nn_fallback expected,
      const Configure &configure = {}, bool isBurst = false)
      : name(name), expected(expected),
        compilation(compileChain(device, configure), nn_compilation_free),
        burst(makeBurst(compilation)), run(compilation.get()) {
    run.burst = isBurst ? burst.get() : nullptr;
    // Until results are only sampled.
    for (int i = 0; i < runsInBatch; ++i)
      run.run();
  }

  /// The untimed runs wake the host, and bring the code back into the caches.
  void timeBatch() {
    for (int i = 0; i < 5; ++i)
      run.run();
    size_t allocationsBefore = allocationCount();
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < runsInBatch; ++i)
      run.run();
    std::chrono::duration<double, std::nano> time =
        std::chrono::steady_clock::now() - start;
    allocations += allocationCount() - allocationsBefore;
    stepTimes.push_back(time.count() / runsInBatch / stepCount);
  }

  void print() {
    EXPECT_EQ(run.result(), (Floats{1 + stepCount, 2 + stepCount}));
    EXPECT_EQ(run.fallback(), expected);
    std::ranges::sort(stepTimes);
    std::printf("| %s | %.1f | %zu |\n", name, stepTimes[batchCount / 2],
                allocations);
  }

private:
  nn_compilation *compileChain(int32_t device, const Configure &configure) {
    uint32_t last = TestModel::input;
    for (uint32_t step = 1; step <= stepCount; ++step) {
      uint32_t next = step == stepCount ? TestModel::output
                      : device == onCpu ? model.addSlot()
                                        : model.addResident();
      model.addStep(device, {std::exchange(last, next)}, {next}, 1);
    }
    nn_status status = NN_OK;
    nn_compilation *finished = compile(model.get(), configure, status);
    EXPECT_OK(status);
    return finished;
  }

  const char *name;
  nn_fallback expected;
  TestModel model;
  SharedCompilation compilation;
  SharedBurst burst;
  TestRun run;
  std::vector<double> stepTimes;
  size_t allocations = 0;
};

/// Polling needs a CPU for each side, which the scheduler may not give them.
void pinApartFrom(pid_t host) {
  cpu_set_t others{}, own{};
  sched_getaffinity(0, sizeof others, &others);
  int cpu = sched_getcpu();
  CPU_SET(cpu, &own);
  CPU_CLR(cpu, &others);
  EXPECT_EQ(sched_setaffinity(0, sizeof own, &own), 0);
  // A burst has a thread of its own there.
  for (const auto &thread : std::filesystem::directory_iterator(
           "/proc/" + std::to_string(host) + "/task"))
    EXPECT_EQ(sched_setaffinity(std::stoi(thread.path().filename()),
                                sizeof others, &others),
              0);
}

} // namespace

/// The rows take turns, so that a change in the machine's speed hits them all.
TEST(Runtime, Overheads) {
  auto quarantine = [](nn_compilation *open) {
    constexpr uint64_t hour = 3'600'000'000'000;
    nn_compilation_inject_fault(open, NN_FAULT_LAUNCH, NN_ALL_DEVICE_STEPS);
    nn_compilation_set_quarantine(open, 1, hour, hour);
  };
  std::list<Row> rows;
  rows.emplace_back("On the CPU, with no device", onCpu, NN_FALLBACK_NONE);
  rows.emplace_back("On the CPU, with the device quarantined", onNpu,
                    NN_FALLBACK_STEP, quarantine);
  auto unguarded = [](nn_compilation *open) {
    inProcess(open);
    withoutChecks(open);
  };
  rows.emplace_back("On sim, in process", onNpu, NN_FALLBACK_NONE, unguarded);
  rows.emplace_back("The same, with checks", onNpu, NN_FALLBACK_NONE,
                    inProcess);
  rows.emplace_back("On sim, over a socket", onNpu, NN_FALLBACK_NONE,
                    withoutChecks);
  rows.emplace_back("The same, with checks", onNpu, NN_FALLBACK_NONE);
  rows.emplace_back("On sim, in a polling burst", onNpu, NN_FALLBACK_NONE,
                    withoutChecks, /*isBurst=*/true);
  pinApartFrom(hostProcesses().back());
  for (int batch = 0; batch < batchCount; ++batch)
    for (Row &row : rows)
      row.timeBatch();
  std::puts(
      "| Each step runs | ns for each step | Allocations |\n|---|---|---|");
  for (Row &row : rows)
    row.print();
}
