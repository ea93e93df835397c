#include "PlanFixture.h"

#include <latch>

namespace {

/// `sim`, with its calls counted and one of them failing.
struct Loops : PlanFixture {
  static inline std::atomic<int> uploads, executions;
  static inline int failingExecution;
  static inline nn_fault failure;

  Loops() {
    uploads = executions = failingExecution = 0;
    driver.copy_to_device = [](nn_driver_call *call, void *device, void *memory,
                               const void *source, uint64_t bytes) {
      ++uploads;
      return nn_driver_sim.copy_to_device(call, device, memory, source, bytes);
    };
    driver.execute = [](nn_driver_call *call, void *device, void *program,
                        const nn_driver_tensor *inputs,
                        const nn_driver_tensor *outputs) {
      if (++executions == failingExecution)
        call->fault = failure;
      return nn_driver_sim.execute(call, device, program, inputs, outputs);
    };
    model.device.driver = &driver;
  }

  nn_driver driver = nn_driver_sim;
};

TEST_F(Loops, CarriedValuesStayOnTheirDevices) {
  TestRun run(model);
  expectPlan(run, both, NN_FALLBACK_NONE);
  EXPECT_EQ(executions, 3 + 3 + 1);
  // Each first argument, and the loop's two results.
  EXPECT_EQ(uploads, 2 + 2);
}

TEST_F(Loops, AnyStepOfAnyPassFallsBack) {
  for (bool checks : {true, false})
    for (nn_fault kind : {NN_FAULT_LAUNCH, NN_FAULT_ERROR, NN_FAULT_LOST})
      for (failingExecution = 1; failingExecution <= 7; ++failingExecution) {
        executions = 0;
        failure = kind;
        TestRun run(model, checks ? Configure() : withoutChecks);
        // Checks keep a copy of each carried value on the host.
        bool losesValue = kind == NN_FAULT_LOST && !checks &&
                          failingExecution > 2 && failingExecution < 7;
        SCOPED_TRACE(testing::Message()
                     << checks << " " << kind << " " << failingExecution);
        expectPlan(run, both,
                   losesValue ? NN_FALLBACK_MODEL : NN_FALLBACK_STEP);
        expectPlan(run, both, NN_FALLBACK_NONE);
      }
}

TEST_F(Loops, TheLoopTimeoutHolds) {
  model.regions[2].run = [](nn_context *, const nn_tensor *,
                            nn_tensor *outputs) -> int32_t {
    *static_cast<bool *>(outputs[0].data) = true;
    return NN_OK;
  };
  TestRun run(model);
  EXPECT_OK(nn_execution_set_loop_timeout(run.execution, 1'000'000));
  EXPECT_FAILS(run.run(), NN_DEADLINE_MISSED,
               "step 1 on 'cpu': the loop ran for longer");
}

TEST_F(Loops, ALoopThatADeviceMakesTooSlowRunsOnTheCpu) {
  model.deviceOptions = {"launch_us", "150000"};
  TestRun run(model);
  EXPECT_OK(nn_execution_set_loop_timeout(run.execution, 200'000'000));
  expectPlan(run, both, NN_FALLBACK_MODEL);
}

TEST_F(Loops, TheCallersMistakeNamesItsStep) {
  TestRun run(model);
  run.input[1] = -1;
  EXPECT_FAILS(run.run(), NN_INVALID_ARGUMENT,
               "step 3 on 'npu': a value is negative at 1");
  run.input[1] = 2;
  EXPECT_EQ(run.result(), answer);
}

// Each waits for the other two, so in turn they would never end.
TEST_F(Loops, TheStepsOfAWaveRunAtOnce) {
  static std::optional<std::latch> meeting;
  static nn_region_fn countPasses;
  meeting.emplace(3);
  auto meet = [] {
    if (!meeting->try_wait())
      meeting->arrive_and_wait();
  };
  countPasses = model.regions[2].run;
  model.regions[2].run = [](nn_context *context, const nn_tensor *inputs,
                            nn_tensor *outputs) {
    decltype(meet)()();
    return countPasses(context, inputs, outputs);
  };
  driver.execute = [](nn_driver_call *call, void *device, void *program,
                      const nn_driver_tensor *inputs,
                      const nn_driver_tensor *outputs) {
    decltype(meet)()();
    return nn_driver_sim.execute(call, device, program, inputs, outputs);
  };
  TestRun run(model);
  expectPlan(run, both, NN_FALLBACK_NONE);
}

TEST_F(Loops, UnsoundTablesAreRefused) {
  auto expectRefusal = [&](uint32_t &field, uint32_t value, const char *text) {
    std::swap(field, value);
    EXPECT_FAILS(tryCompile(model), NN_BAD_MODEL, text);
    std::swap(field, value);
  };
  auto &body = const_cast<nn_block &>(*model.steps[1].blocks);
  auto *yields = const_cast<uint32_t *>(body.yields);
  auto inputOf = [&](uint32_t step) -> uint32_t & {
    return const_cast<uint32_t &>(model.steps[step].inputs[0]);
  };
  expectRefusal(model.steps[2].flags, NN_STEP_OVERLAPS,
                "step 2 cannot overlap");
  expectRefusal(inputOf(dspInLoop), yields[1], "step 4 cannot overlap");
  expectRefusal(inputOf(dspInLoop), body.arguments[1], "which stays on 'npu'");
  expectRefusal(inputOf(npuAtEnd), yields[1], "step 5 reads 't' before");
  expectRefusal(yields[1], body.arguments[0], "step 1 reads 't' before");
  expectRefusal(yields[0], yields[1], "step 1 does not fit its kind");
  expectRefusal(body.step_count, 5, "the steps of step 1 do not follow it");
  expectRefusal(model.plans[1].first_step, 0, "its entries do not fit");
}

} // namespace
