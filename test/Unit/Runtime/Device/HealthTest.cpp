#include "DeviceFixture.h"

using testing::ElementsAre;
using testing::HasSubstr;

namespace {

using Health = DeviceFixture;

constexpr uint64_t hour = 3'600'000'000'000;

TEST_F(Health, QuarantineKeepsLaterRunsOffTheDevice) {
  SharedCompilation compilation = finish([](nn_compilation *open) {
    EXPECT_FAILS(nn_compilation_set_quarantine(open, 2, 5, 4),
                 NN_INVALID_ARGUMENT, "back-off");
    EXPECT_OK(nn_compilation_set_quarantine(open, 2, hour, hour));
  });
  TestRun failing(compilation.get()), sound(compilation.get());
  EXPECT_OK(nn_execution_inject_fault(failing.execution, NN_FAULT_ERROR, 2));
  expectRun(failing, NN_FALLBACK_STEP, withoutStep2);
  expectRun(sound, NN_FALLBACK_NONE, asPlanned);
  expectRun(failing, NN_FALLBACK_STEP, withoutStep2);
  expectRun(failing, NN_FALLBACK_STEP, withoutStep2);
  TestRun fresh(compilation.get());
  expectRun(fresh, NN_FALLBACK_STEP, allOnCpu);
  EXPECT_THAT(fresh.step(0).cause, HasSubstr("quarantined"));
  nn_device_health health = healthOf(compilation);
  EXPECT_THAT((std::vector<uint64_t>{health.is_quarantined, health.good_runs,
                                     health.failed_runs, health.skipped_runs}),
              ElementsAre(1, 1, 3, 1));
}

TEST_F(Health, BackOffDoublesUntilATrialSucceeds) {
  std::string events;
  SharedCompilation compilation = finish([&](nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_quarantine(open, 1, 2, 7));
    auto record = [](void *user, const nn_device_event *event) {
      EXPECT_STREQ(event->device, "npu");
      *static_cast<std::string *>(user) += " FQR"[event->kind];
    };
    EXPECT_OK(nn_compilation_set_device_callback(open, record, &events));
  });
  TestRun run(compilation.get());
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_ERROR, 2));
  for (uint64_t backOff : {2, 4, 7, 7}) {
    expectRun(run, NN_FALLBACK_STEP, withoutStep2);
    EXPECT_EQ(healthOf(compilation).back_off_ns, backOff);
  }
  EXPECT_OK(nn_execution_clear_faults(run.execution));
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
  EXPECT_EQ(events, "FQFQFQFQR");
  EXPECT_FALSE(healthOf(compilation).is_quarantined);
}

TEST_F(Health, NoQuarantineForTheCallersMistakeOrWithoutFallback) {
  TestRun mistaken(model), strict(model, [](nn_compilation *open) {
    nn_compilation_set_mode(open, NN_MODE_NO_FALLBACK);
  });
  mistaken.input[0] = -1;
  EXPECT_OK(nn_execution_inject_fault(strict.execution, NN_FAULT_ERROR, 2));
  for (int i = 0; i < 5; ++i) {
    EXPECT_EQ(mistaken.run(), NN_INVALID_ARGUMENT);
    EXPECT_EQ(strict.run(), NN_DEVICE_FAILED);
  }
  mistaken.input[0] = 1;
  EXPECT_OK(nn_execution_clear_faults(strict.execution));
  expectRun(mistaken, NN_FALLBACK_NONE, asPlanned);
  expectRun(strict, NN_FALLBACK_NONE, asPlanned);
}

} // namespace
