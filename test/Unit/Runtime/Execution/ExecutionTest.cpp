#include "DeviceFixture.h"

#include <semaphore>

namespace {

using Execution = DeviceFixture;

std::binary_semaphore gate(0);

int32_t gatedRegion(nn_context *context, const nn_tensor *inputs,
                    nn_tensor *outputs) {
  gate.acquire();
  return sum_region(context, inputs, outputs);
}

nn_event *start(TestRun &run, const std::vector<nn_event *> &after = {}) {
  nn_event *event = nullptr;
  EXPECT_OK(
      nn_execution_start(run.execution, after.data(), after.size(), &event));
  return event;
}

TEST_F(Execution, StartedRunWaitsForItsDependency) {
  TestRun second(model);
  TestModel gated;
  gated.addStep(onCpu, {TestModel::input}, {TestModel::output}, 1);
  gated.regions[0].run = gatedRegion;
  TestRun first(gated);
  EXPECT_OK(
      nn_execution_set_input(second.execution, 0, first.output.data(), 8));
  nn_event *produced = start(first), *consumed = start(second, {produced});
  EXPECT_FAILS(second.run(), NN_INVALID_STATE, "in use");
  gate.release();
  nn_event_free(produced);
  EXPECT_OK(nn_event_wait(consumed));
  EXPECT_OK(nn_event_wait(consumed));
  EXPECT_EQ(second.output, (Floats{11116, 11118}));
  EXPECT_EQ(second.ranOn(), asPlanned);
  nn_event_free(consumed);
}

TEST_F(Execution, FailedDependencyFailsTheRunAndLeavesItUsable) {
  TestRun first(model), second(model);
  first.input[0] = -1;
  nn_event *failed = start(first), *skipped = start(second, {failed});
  EXPECT_FAILS(nn_event_wait(skipped), NN_INVALID_ARGUMENT,
               "dependency 0 failed: step 0");
  EXPECT_EQ(second.output, (Floats{0, 0}));
  nn_event_free(failed);
  nn_event_free(skipped);
  nn_event *again = start(second);
  nn_execution_free(std::exchange(second.execution, nullptr));
  EXPECT_EQ(second.output, answer);
  nn_event_free(again);
}

/// A busy machine may rightly miss any one deadline, so they grow until one is
/// met. A device that took all of the time would miss them all.
nn_status runWithADeadline(TestRun &run) {
  nn_status status = NN_DEADLINE_MISSED;
  for (uint64_t limit = 100'000'000;
       status == NN_DEADLINE_MISSED && limit < 30'000'000'000; limit *= 4) {
    EXPECT_OK(nn_execution_set_timeout(run.execution, limit));
    status = run.run();
  }
  return status;
}

TEST_F(Execution, DeadlineLeavesTimeToFallBack) {
  TestRun run(model, [](nn_compilation *open) {
    isolate(open);
    EXPECT_OK(nn_compilation_set_step_timeout(open, 0));
    EXPECT_OK(nn_compilation_inject_fault(open, NN_FAULT_HANG, 0));
  });
  EXPECT_OK(runWithADeadline(run));
  EXPECT_EQ(run.output, answer);
  EXPECT_EQ(run.ranOn(), allOnCpu);
  EXPECT_OK(nn_execution_set_timeout(run.execution, 1));
  EXPECT_FAILS(run.run(), NN_DEADLINE_MISSED, "the run's deadline");
}

TEST_F(Execution, RestartOfADeviceKeepsToTheDeadline) {
  model.deviceOptions = {"prepare_us", "0"};
  TestRun run(model, [](nn_compilation *open) {
    EXPECT_OK(nn_compilation_set_quarantine(open, 0, 1, 1));
  });
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_LOST, 0));
  expectRun(run, NN_FALLBACK_STEP, allOnCpu);
  EXPECT_OK(nn_execution_clear_faults(run.execution));

  model.deviceOptions[1] = "6e7";
  EXPECT_OK(runWithADeadline(run));
  EXPECT_EQ(run.ranOn(), allOnCpu);
  model.deviceOptions[1] = "0";
  EXPECT_OK(nn_execution_set_timeout(run.execution, 0));
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
}

TEST_F(Execution, TimingNestsAndCoversTheDriver) {
  model.deviceOptions = {"launch_us", "100"};
  TestRun run(model, isolate);
  auto timing = sized<nn_timing>();
  EXPECT_OK(run.run());
  EXPECT_EQ(nn_execution_timing(run.execution, &timing), NN_INVALID_STATE);
  EXPECT_OK(nn_execution_set_timing(run.execution, 1));
  EXPECT_OK(run.run());
  EXPECT_OK(nn_execution_timing(run.execution, &timing));
  EXPECT_GE(timing.driver_ns, 300'000);
  EXPECT_GT(timing.device_ns, timing.driver_ns);
  EXPECT_GT(timing.run_ns, timing.device_ns);
}

TEST_F(Execution, OnlyListedDevicesAreUsed) {
  for (const char *name : {"npu", "cpu"}) {
    TestRun run(model, [&](nn_compilation *open) {
      const char *unknown = "gpu";
      EXPECT_FAILS(nn_compilation_set_devices(open, &unknown, 1),
                   NN_INVALID_ARGUMENT, "no device 'gpu'");
      EXPECT_OK(nn_compilation_set_devices(open, &name, 1));
    });
    expectRun(run, NN_FALLBACK_NONE,
              name == asPlanned[0] ? asPlanned : allOnCpu);
  }
}

TEST_F(Execution, PlanShowsPreparedStepsAndRoles) {
  SharedCompilation compilation = finish([](nn_compilation *open) {
    nn_compilation_inject_fault(open, NN_FAULT_PREPARE, 2);
  });
  for (uint32_t i = 0; i < 5; ++i) {
    auto step = sized<nn_prepared_step_info>();
    EXPECT_OK(nn_compilation_describe_step(compilation.get(), i, &step));
    EXPECT_EQ(step.device, withoutStep2[i]);
    EXPECT_EQ(step.status, i == 2 ? NN_DEVICE_FAILED : NN_OK);
  }
  auto port = sized<nn_port_info>();
  EXPECT_OK(
      nn_compilation_describe_port(compilation.get(), NN_OUTPUT, 0, &port));
  EXPECT_EQ(std::tuple(port.role_count, port.alignment, port.padding),
            std::tuple(1, 64, 64));
  auto role = sized<nn_role>();
  EXPECT_OK(
      nn_compilation_describe_role(compilation.get(), NN_OUTPUT, 0, 0, &role));
  EXPECT_EQ(std::tuple(role.step, role.direction, role.position),
            std::tuple(4, 1, 0));
  EXPECT_FAILS(
      nn_compilation_describe_role(compilation.get(), NN_INPUT, 0, 1, &role),
      NN_INVALID_ARGUMENT, "no role 1");
}

} // namespace
