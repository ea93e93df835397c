#include "AllocationCount.h"
#include "DeviceFixture.h"

#include <random>
#include <thread>

using testing::HasSubstr;

namespace {

/// Only without checks do float tensors stay on the device.
Configure faultAt(nn_fault fault, uint32_t step,
                  nn_mode mode = NN_MODE_FALLBACK) {
  return [=](nn_compilation *compilation) {
    withoutChecks(compilation);
    EXPECT_OK(nn_compilation_set_mode(compilation, mode));
    EXPECT_OK(nn_compilation_inject_fault(compilation, fault, step));
  };
}

int failuresLeft = 0;

int32_t flakyRegion(nn_context *context, const nn_tensor *inputs,
                    nn_tensor *outputs) {
  if (failuresLeft-- <= 0)
    return sum_region(context, inputs, outputs);
  context->set_error(context, "flaked");
  return NN_FAILED;
}

using Ladder = DeviceFixture;

TEST_F(Ladder, HealthyRunFollowsThePlan) {
  model.deviceOptions = {"launch_us", "1.5", "transfer_us_per_mb", "10"};
  TestRun run(model);
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
  EXPECT_STREQ(run.step(0).cause, "");
  EXPECT_STREQ(run.step(0).ops[0], "nn.add");
}

TEST_F(Ladder, CpuOnlyModeNeverTouchesTheDevice) {
  TestRun run(model, faultAt(NN_FAULT_LOST, 2, NN_MODE_CPU_ONLY));
  expectRun(run, NN_FALLBACK_NONE, allOnCpu);
  EXPECT_STREQ(run.step(0).device, "npu");
}

TEST_F(Ladder, SwitchingADeviceOffIsNoFallback) {
  TestRun run(model, [](nn_compilation *open) {
    EXPECT_FAILS(nn_compilation_disable_device(open, "gpu"),
                 NN_INVALID_ARGUMENT, "no device 'gpu' (it has npu)");
    EXPECT_OK(nn_compilation_disable_device(open, "npu"));
  });
  expectRun(run, NN_FALLBACK_NONE, allOnCpu);
  EXPECT_THAT(run.step(0).cause, HasSubstr("switched off"));
}

TEST_F(Ladder, AbsentDeviceMovesItsSteps) {
  model.deviceOptions = {"absent", "true"};
  TestRun run(model);
  expectRun(run, NN_FALLBACK_STEP, allOnCpu);
  EXPECT_EQ(run.step(2).status, NN_DEVICE_UNAVAILABLE);
  EXPECT_THAT(run.step(2).cause, HasSubstr("absent"));
}

TEST_F(Ladder, FailedStepAloneMovesToTheCpu) {
  for (nn_fault fault : {NN_FAULT_PREPARE, NN_FAULT_LAUNCH, NN_FAULT_ERROR}) {
    for (uint32_t step : {0, 2, 4}) {
      TestRun run(model, faultAt(fault, step));
      Names expected = asPlanned;
      expected[step] = "cpu";
      expectRun(run, NN_FALLBACK_STEP, expected);
      EXPECT_THAT(run.step(step).cause, HasSubstr("injected"));
    }
  }
}

TEST_F(Ladder, LossOfNothingNeededStaysOnTheStepRung) {
  TestRun run(model, faultAt(NN_FAULT_LOST, 0));
  expectRun(run, NN_FALLBACK_STEP, allOnCpu);
  EXPECT_EQ(run.step(4).status, NN_DEVICE_LOST);
}

TEST_F(Ladder, LossOfThisOrALaterStepsInputRerunsTheModel) {
  for (uint32_t step : {2, 4}) {
    TestRun run(model, faultAt(NN_FAULT_LOST, step));
    expectRun(run, NN_FALLBACK_MODEL, allOnCpu);
    EXPECT_EQ(run.step(step).status, NN_DEVICE_LOST);
    EXPECT_THAT(run.step(0).cause,
                HasSubstr("after step " + std::to_string(step) + " failed"));
    EXPECT_OK(nn_execution_clear_faults(run.execution));
    expectRun(run, NN_FALLBACK_NONE, asPlanned);
  }
}

TEST_F(Ladder, FailedRetryRerunsTheModelOnce) {
  model.regions[2].run = flakyRegion;
  TestRun run(model, faultAt(NN_FAULT_ERROR, 2));
  failuresLeft = 1;
  expectRun(run, NN_FALLBACK_MODEL, allOnCpu);
  EXPECT_THAT(run.step(2).cause, HasSubstr("on the CPU: flaked"));
  failuresLeft = 2;
  EXPECT_FAILS(run.run(), NN_FAILED, "step 2");
  EXPECT_EQ(run.ranOn(), (Names{"cpu", "cpu", "", "", ""}));
}

TEST_F(Ladder, WithoutFallbackTheErrorNamesStepDeviceAndCause) {
  TestRun run(model, faultAt(NN_FAULT_ERROR, 4, NN_MODE_NO_FALLBACK));
  EXPECT_FAILS(run.run(), NN_DEVICE_FAILED,
               "step 4 on 'npu': cannot execute the step: injected error fault "
               "(fallback is switched off)");
  EXPECT_THAT(run.output, testing::Each(testing::IsNan()));
  EXPECT_FAILS(
      tryCompile(model, faultAt(NN_FAULT_PREPARE, 2, NN_MODE_NO_FALLBACK)),
      NN_DEVICE_FAILED, "step 2 on 'npu': cannot prepare");
}

TEST_F(Ladder, CallersMistakeNeverFallsBack) {
  TestRun run(model);
  run.input[1] = -1;
  EXPECT_FAILS(run.run(), NN_INVALID_ARGUMENT, "a value is negative");
  EXPECT_EQ(run.fallback(), NN_FALLBACK_NONE);
  model.deviceOptions = {"speed", "9"};
  EXPECT_FAILS(tryCompile(model), NN_INVALID_ARGUMENT, "no option 'speed'");
  model.deviceOptions = {"launch_us", "-1"};
  EXPECT_FAILS(tryCompile(model), NN_INVALID_ARGUMENT, "not '-1'");
}

TEST_F(Ladder, StepWithoutCpuVersionNeverFallsBack) {
  model.regions[2].run = nullptr;
  EXPECT_FAILS(TestRun(model, faultAt(NN_FAULT_ERROR, 2)).run(),
               NN_DEVICE_FAILED, "no CPU version");
  EXPECT_FAILS(TestRun(model, faultAt(NN_FAULT_LOST, 4)).run(), NN_DEVICE_LOST,
               "cannot start again");
  EXPECT_EQ(TestRun(model, faultAt(NN_FAULT_ERROR, 4)).result(), answer);
  EXPECT_FAILS(tryCompile(model, faultAt(NN_FAULT_ERROR, 0, NN_MODE_CPU_ONLY)),
               NN_DEVICE_UNAVAILABLE, "no CPU version");
}

TEST_F(Ladder, DriverCannotClaimAShortBuffer) {
  nn_driver driver = nn_driver_sim;
  driver.execute = [](auto...) -> int32_t { return NN_OUTPUT_TOO_SMALL; };
  TestRun run(model, [&](nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_driver(open, "sim", &driver));
  });
  EXPECT_OK(run.run());
  EXPECT_EQ(run.step(0).status, NN_DEVICE_FAILED);
}

TEST_F(Ladder, FaultsNeedADeviceStep) {
  TestRun run(model);
  EXPECT_FAILS(nn_execution_inject_fault(run.execution, NN_FAULT_ERROR, 1),
               NN_INVALID_ARGUMENT, "planned for the CPU");
  EXPECT_FAILS(nn_execution_inject_fault(run.execution, NN_FAULT_ERROR, 5),
               NN_INVALID_ARGUMENT, "no step 5");
}

TEST_F(Ladder, ResidentTensorIsCopiedBackOnlyForARetry) {
  static int copies;
  nn_driver counting = nn_driver_sim;
  counting.describe = [](nn_driver_info *info) { info->flags = 0; };
  counting.copy_from_device = [](auto... arguments) {
    ++copies;
    return nn_driver_sim.copy_from_device(arguments...);
  };
  TestRun run(model, [&](nn_compilation *open) {
    withoutChecks(open);
    EXPECT_OK(nn_compilation_set_driver(open, "sim", &counting));
  });
  copies = 0;
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
  EXPECT_EQ(copies, 3); // a, c and the output
  copies = 0;
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_LAUNCH, 4));
  EXPECT_EQ(run.result(), answer);
  EXPECT_EQ(copies, 3); // a, c and kept
  EXPECT_EQ(run.fallback(), NN_FALLBACK_STEP);
}

TEST_F(Ladder, ExecutionsSurviveEachOthersFaults) {
  nn_status status = NN_OK;
  nn_compilation *shared = compile(
      model.get(),
      [](nn_compilation *open) {
        EXPECT_OK(nn_compilation_set_quarantine(open, 0, 0, 0));
      },
      status);
  auto runWithRandomFaults = [&](unsigned seed) {
    std::mt19937 random(seed);
    TestRun run(shared);
    for (int i = 0; i < 200; ++i) {
      EXPECT_OK(nn_execution_clear_faults(run.execution));
      if (random() % 2)
        EXPECT_OK(nn_execution_inject_fault(
            run.execution, nn_fault(NN_FAULT_LAUNCH + random() % 3),
            random() % 3 * 2));
      ASSERT_EQ(run.result(), answer);
    }
  };
  std::array<std::jthread, 4> threads;
  for (unsigned i = 0; i < threads.size(); ++i)
    threads[i] = std::jthread(runWithRandomFaults, i);
  threads = {};
  TestRun after(shared);
  expectRun(after, NN_FALLBACK_NONE, asPlanned);
  nn_compilation_free(shared);
}

TEST_F(Ladder, SteadyRunAllocatesNothing) {
  size_t atStart = allocationCount();
  TestRun run(model, faultAt(NN_FAULT_ERROR, 2));
  EXPECT_OK(run.run());
  size_t whenWarm = allocationCount();
  nn_status status = run.run();
  EXPECT_EQ(allocationCount(), whenWarm);
  EXPECT_OK(status);
  EXPECT_GT(whenWarm, atStart);
}

TEST_F(Ladder, StateIsCommittedOnceAndOnlyOnSuccess) {
  TestModel counter;
  uint32_t before = counter.addSlot(NN_SLOT_STATE_IN),
           after = counter.addSlot(NN_SLOT_STATE_OUT),
           kept = counter.addResident();
  counter.slots[before].initial_value = counter.addConstant({10, 20});
  counter.addStep(onNpu, {TestModel::input, before}, {after, kept}, 0);
  counter.addStep(onNpu, {kept}, {TestModel::output}, 0);

  TestRun run(counter, faultAt(NN_FAULT_LOST, 1));
  EXPECT_EQ(run.result(), (Floats{11, 22}));
  EXPECT_EQ(run.fallback(), NN_FALLBACK_MODEL);
  EXPECT_EQ(run.result(), (Floats{12, 24}));
  EXPECT_OK(nn_execution_reset_state(run.execution));
  EXPECT_EQ(run.result(), (Floats{11, 22}));

  TestRun strict(counter, faultAt(NN_FAULT_ERROR, 1, NN_MODE_NO_FALLBACK));
  EXPECT_EQ(strict.run(), NN_DEVICE_FAILED);
  EXPECT_OK(nn_execution_clear_faults(strict.execution));
  EXPECT_EQ(strict.result(), (Floats{11, 22}));
}

} // namespace
