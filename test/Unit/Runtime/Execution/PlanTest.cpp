#include "AllocationCount.h"
#include "PlanFixture.h"

#include <sys/wait.h>

using testing::HasSubstr;

namespace {

using Plans = PlanFixture;

TEST_F(Plans, TheFirstRunsIfItCan) {
  TestRun run(model);
  expectRun(run, NN_FALLBACK_NONE, {"cpu", "cpu", "cpu", "npu", "dsp", "npu"});
  EXPECT_STREQ(run.report().cause, "");
}

TEST_F(Plans, AnAbsentDeviceLeavesTheWorkToTheOther) {
  model.deviceOptions = {"absent", "true"};
  TestRun run(model);
  expectRun(run, NN_FALLBACK_STEP, {"cpu", "cpu", "cpu", "cpu", "dsp", "cpu"});
  EXPECT_STREQ(run.report().cause,
               "npu: cannot open the device: the device is absent");
  EXPECT_STREQ(run.step(0).cause, run.report().cause);
  EXPECT_FAILS(tryCompile(model,
                          [](nn_compilation *open) {
                            EXPECT_OK(nn_compilation_set_mode(
                                open, NN_MODE_NO_FALLBACK));
                          }),
               NN_DEVICE_UNAVAILABLE, "step 3 on 'npu'");
}

TEST_F(Plans, AStepThatCannotBePreparedRulesOutOnlyItsPlan) {
  TestRun run(model, [](nn_compilation *open) {
    EXPECT_OK(nn_compilation_inject_fault(open, NN_FAULT_PREPARE, npuAtEnd));
  });
  expectPlan(run, npuAlone, NN_FALLBACK_STEP);
}

TEST_F(Plans, SwitchingOffIsNoFallback) {
  TestRun withoutDsp(model, [](nn_compilation *open) {
    EXPECT_OK(nn_compilation_disable_device(open, "dsp"));
    EXPECT_OK(nn_compilation_set_mode(open, NN_MODE_NO_FALLBACK));
  });
  expectPlan(withoutDsp, npuAlone, NN_FALLBACK_NONE);
  EXPECT_STREQ(withoutDsp.report().cause, "dsp: the device is switched off");
  TestRun withoutAny(model, [](nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_mode(open, NN_MODE_CPU_ONLY));
  });
  expectPlan(withoutAny, cpuAlone, NN_FALLBACK_NONE);
}

TEST_F(Plans, RunsLeaveAQuarantinedDeviceAndComeBack) {
  TestRun run(model, [](nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_quarantine(open, 1, 300'000'000, 300'000'000));
  });
  EXPECT_OK(
      nn_execution_inject_fault(run.execution, NN_FAULT_ERROR, dspInLoop));
  expectPlan(run, both, NN_FALLBACK_STEP);
  EXPECT_OK(nn_execution_clear_faults(run.execution));
  expectPlan(run, npuAlone, NN_FALLBACK_STEP);
  EXPECT_THAT(run.report().cause, HasSubstr("dsp: the device is quarantined"));
  usleep(300'000);
  expectPlan(run, both, NN_FALLBACK_NONE);
}

TEST_F(Plans, AFixedPlanStays) {
  model.entry.flags = NN_ENTRY_TIMED;
  model.deviceOptions = {"absent", "true"};
  model.dspOptions = {"launch_us", "1000"};
  TestRun run(model, [](nn_compilation *open) {
    EXPECT_OK(nn_compilation_fix_plan(open));
  });
  for (int i = 0; i < 20; ++i)
    expectPlan(run, dspAlone, NN_FALLBACK_STEP);
}

TEST_F(Plans, OnlyTheFirstOptionalDeviceThatIsFoundIsOpened) {
  model.device.flags = NN_DEVICE_OPTIONAL;
  {
    TestRun run(model);
    expectPlan(run, npuAlone, NN_FALLBACK_NONE);
    EXPECT_EQ(hostProcesses().size(), 1);
  }
  model.deviceOptions = {"absent", "true"};
  TestRun run(model);
  expectPlan(run, dspAlone, NN_FALLBACK_NONE);
}

TEST_F(Plans, ASteadyRunAllocatesNothing) {
  for (uint32_t flags : {0, +NN_ENTRY_TIMED}) {
    model.entry.flags = flags;
    SharedCompilation compilation = finish();
    EXPECT_OK(nn_compilation_await_devices(compilation.get()));
    TestRun run(compilation.get());
    for (int i = 0; i < 100; ++i)
      EXPECT_OK(run.run());
    size_t before = allocationCount();
    for (int i = 0; i < 100; ++i)
      EXPECT_OK(run.run());
    EXPECT_EQ(allocationCount(), before);
  }
}

TEST_F(Plans, AForksChildOverlapsOnThreadsOfItsOwn) {
  TestRun run(model, inProcess);
  EXPECT_EQ(run.result(), answer);
  pid_t child = fork();
  if (child == 0)
    _exit(run.result() != answer || run.fallback() != NN_FALLBACK_NONE);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

struct TimedPlans : PlanFixture {
  TimedPlans() { model.entry.flags = NN_ENTRY_TIMED; }

  /// How many of so many runs took each plan.
  std::array<int, 4> countPlans(int runs, const Configure &configure = {}) {
    SharedCompilation compilation = finish(configure);
    EXPECT_OK(nn_compilation_await_devices(compilation.get()));
    TestRun run(compilation.get());
    std::array<int, 4> counts{};
    for (int i = 0; i < runs; ++i) {
      EXPECT_EQ(run.result(), answer);
      EXPECT_EQ(run.fallback(), NN_FALLBACK_NONE);
      ++counts[run.report().plan];
    }
    return counts;
  }
};

// It would take the device a quarter of an hour.
TEST_F(TimedPlans, TheCpuServesWhileADevicePrepares) {
  model.deviceOptions = {"prepare_us", "1e9"};
  TestRun run(model);
  expectPlan(run, cpuAlone, NN_FALLBACK_NONE);
  EXPECT_THAT(run.report().cause,
              HasSubstr("npu: the device is being prepared"));
}

TEST_F(TimedPlans, AWrongOptionIsStillAnError) {
  model.deviceOptions = {"colour", "red"};
  nn_status status = NN_OK;
  SharedCompilation compilation(compile(model.get(), {}, status),
                                nn_compilation_free);
  EXPECT_FAILS(compilation ? nn_compilation_await_devices(compilation.get())
                           : status,
               NN_INVALID_ARGUMENT, "no option 'colour'");
}

TEST_F(TimedPlans, SlowDevicesAreTriedTwiceAndTheCacheRemembers) {
  model.deviceOptions = model.dspOptions = {"launch_us", "20000"};
  std::string folder =
      testing::TempDir() + "nn-plans-" + std::to_string(getpid());
  auto cached = [&](nn_compilation *open) {
    EXPECT_OK(
        nn_compilation_set_cache_directory(open, folder.c_str(), nullptr, 0));
  };
  EXPECT_EQ(countPlans(30, cached), (std::array{2, 2, 2, 24}));
  EXPECT_EQ(countPlans(30, cached), (std::array{0, 0, 0, 30}));
  model.dspOptions[1] = "20001";
  EXPECT_EQ(countPlans(30, cached), (std::array{2, 2, 2, 24}));
  std::filesystem::remove_all(folder);
}

TEST_F(TimedPlans, AFailureIsNoVerdictAndIsNotHidden) {
  model.deviceOptions = {"launch_us", "1e6"};
  SharedCompilation compilation = finish([](nn_compilation *open) {
    inProcess(open);
    EXPECT_OK(nn_compilation_disable_device(open, "dsp"));
    EXPECT_OK(nn_compilation_set_step_timeout(open, 1'000'000));
  });
  EXPECT_OK(nn_compilation_await_devices(compilation.get()));
  TestRun run(compilation.get());
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(run.result(), answer);
  EXPECT_EQ(run.fallback(), NN_FALLBACK_STEP);
  EXPECT_TRUE(healthOf(compilation).is_quarantined);
}

TEST_F(TimedPlans, AFasterDeviceWinsDespiteItsChecks) {
  // Only the plan with the dsp alone has no slow step.
  model.deviceOptions = {"launch_us", "20000"};
  for (const nn_block &plan : model.plans)
    model.regions[plan.first_step + dspInLoop].run =
        [](nn_context *context, const nn_tensor *inputs, nn_tensor *outputs) {
          usleep(5000);
          return sum_region(context, inputs, outputs);
        };
  EXPECT_GT(countPlans(100)[dspAlone], 80);
}

TEST_F(TimedPlans, ALostDeviceComesBackWithoutHoldingUpRuns) {
  for (uint32_t step : {npuInLoop, npuAtEnd})
    for (uint32_t plan : {dspAlone, cpuAlone})
      model.regions[model.plans[plan].first_step + step].run =
          [](nn_context *context, const nn_tensor *inputs, nn_tensor *outputs) {
            usleep(5000);
            return sum_region(context, inputs, outputs);
          };
  TestRun run(model, [](nn_compilation *open) {
    withoutChecks(open);
    EXPECT_OK(nn_compilation_disable_device(open, "dsp"));
  });
  auto settlesOnTheNpu = [&] {
    int inARow = 0;
    for (int i = 0; i < 2000 && inARow < 20 && run.result() == answer; ++i)
      inARow =
          run.report().plan == npuAlone && run.fallback() == NN_FALLBACK_NONE
              ? inARow + 1
              : 0;
    return inARow == 20;
  };
  ASSERT_TRUE(settlesOnTheNpu());
  kill(hostProcesses().at(0), SIGKILL);
  EXPECT_EQ(run.result(), answer);
  expectPlan(run, cpuAlone, NN_FALLBACK_STEP);
  EXPECT_TRUE(settlesOnTheNpu());
}

} // namespace
