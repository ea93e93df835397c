#include "DeviceFixture.h"
#include "Tolerances.h"

#include <cmath>

using testing::ElementsAre;
using testing::HasSubstr;

namespace {

using Health = DeviceFixture;
using ResultChecks = DeviceFixture;

constexpr uint64_t hour = 3'600'000'000'000;

Configure checking(double share) {
  return [=](nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_result_checks(open, share));
  };
}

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

TEST_F(ResultChecks, CorruptionIsSilentWithoutThem) {
  TestRun run(model);
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_CORRUPT, 4));
  EXPECT_NE(run.result(), answer);
  EXPECT_EQ(run.fallback(), NN_FALLBACK_NONE);
}

TEST_F(ResultChecks, StepIsCheckedUntilItMatches) {
  for (uint32_t step : {0, 2, 4}) {
    SharedCompilation compilation = finish(checking(0));
    TestRun run(compilation.get());
    EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_CORRUPT, step));
    Names expected = asPlanned;
    expected[step] = "cpu";
    expectRun(run, NN_FALLBACK_STEP, expected);
    expectRun(run, NN_FALLBACK_STEP, expected);
    EXPECT_THAT(run.step(step).cause, HasSubstr("mismatch: element 0"));
    EXPECT_OK(nn_execution_clear_faults(run.execution));
    for (bool isChecked : {true, false}) {
      expectRun(run, NN_FALLBACK_NONE, asPlanned);
      EXPECT_EQ(run.step(step).is_checked, isChecked);
    }
    EXPECT_EQ(healthOf(compilation).mismatches, 2);
  }
}

TEST_F(ResultChecks, LaterRunsAreSampled) {
  SharedCompilation compilation = finish(checking(0.25));
  TestRun run(compilation.get());
  for (int i = 0; i < 1 + 40; ++i)
    EXPECT_EQ(run.result(), answer);
  EXPECT_EQ(healthOf(compilation).checks, 3 * (1 + 10));
}

TEST_F(ResultChecks, DeviceMayWidenTheToleranceAndKeepsItsResult) {
  model.deviceOptions = {"nn.tolerance.float32.relative", "1"};
  TestRun run(model, checking(1));
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_CORRUPT, 4));
  EXPECT_NE(run.result(), answer);
  EXPECT_TRUE(run.step(4).is_checked);
  model.deviceOptions = {"nn.tolerance.float32.relative", "-1"};
  EXPECT_FAILS(tryCompile(model), NN_BAD_MODEL, "bad tolerance");
}

template <typename Element>
bool matches(nn_dtype dtype, std::vector<Element> onDevice,
             std::vector<Element> onCpu) {
  nn::runtime::Slot slot{};
  slot.dtype = dtype;
  slot.name = "t";
  return nn::runtime::Tolerances().compare(slot, onDevice.data(), onCpu.data(),
                                           onCpu.size() * sizeof(Element)) ==
         NN_OK;
}

TEST(Tolerances, FollowTheType) {
  EXPECT_TRUE(matches<float>(NN_FLOAT32, {100, 0.005, NAN, INFINITY},
                             {100, 0, NAN, INFINITY}));
  EXPECT_FALSE(
      matches<float>(NN_FLOAT32, {100, 0.02, INFINITY}, {100, 0, INFINITY}));
  EXPECT_FALSE(matches<float>(NN_FLOAT32, {NAN}, {1}));
  EXPECT_FALSE(matches<float>(NN_FLOAT32, {1}, {INFINITY}));
  EXPECT_TRUE(matches<uint16_t>(NN_FLOAT16, {0x3c04}, {0x3c00})); // 1.004 and 1
  EXPECT_FALSE(
      matches<uint16_t>(NN_FLOAT16, {0x3c20}, {0x3c00})); // 1.031 and 1
  EXPECT_TRUE(matches<int8_t>(NN_INT8, {-1}, {1}));
  EXPECT_FALSE(matches<uint8_t>(NN_UINT8, {255}, {0}));
  EXPECT_FALSE(matches<int64_t>(NN_INT64, {INT64_MAX}, {INT64_MAX - 1}));
}

} // namespace
