#include "AllocationCount.h"
#include "DeviceFixture.h"
#include "Runtime/Api/DeviceHandles.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>

using testing::HasSubstr;

namespace {

using Isolation = DeviceFixture;

/// With and without a burst.
struct Transport : DeviceFixture, testing::WithParamInterface<nn_transport> {
  struct Run : TestRun {
    explicit Run(SharedCompilation finished)
        : TestRun(finished.get()), compilation(std::move(finished)) {
      if (GetParam() == NN_TRANSPORT_BURST)
        ownBurst = makeBurst(compilation);
      burst = ownBurst.get();
    }
    SharedCompilation compilation;
    SharedBurst ownBurst{nullptr, nn_burst_free};
  };
};

INSTANTIATE_TEST_SUITE_P(Isolated, Transport,
                         testing::Values(NN_TRANSPORT_SOCKET,
                                         NN_TRANSPORT_BURST));

TEST_P(Transport, SteadyRunFollowsThePlanAndAllocatesNothing) {
  Run run(finish(isolate));
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
  EXPECT_EQ(run.step(2).transport, GetParam());
  EXPECT_EQ(childProcesses().size(), 1);
  size_t whenWarm = allocationCount();
  // Enough to go round a ring several times.
  for (int i = 0; i < 200; ++i)
    ASSERT_EQ(run.run(), NN_OK);
  EXPECT_EQ(allocationCount(), whenWarm);
  run.input = {3, 4};
  EXPECT_OK(nn_execution_set_input(run.execution, 0, run.input.data(), 8));
  EXPECT_EQ(run.result(), (Floats{11118, 11120}));
  run.input[0] = -1;
  EXPECT_FAILS(run.run(), NN_INVALID_ARGUMENT, "a value is negative");
}

TEST_P(Transport, RetryFetchesResidentTensorFromTheHost) {
  Run run(finish(withoutChecks));
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_ERROR, 4));
  expectRun(run, NN_FALLBACK_STEP, {"npu", "cpu", "npu", "cpu", "cpu"});
}

TEST_P(Transport, CrashNamesItsSignalAndTheHostIsStartedAgain) {
  Run run(finish(withoutChecks));
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_CRASH, 2));
  expectRun(run, NN_FALLBACK_MODEL, allOnCpu);
  EXPECT_THAT(run.step(2).cause, HasSubstr("signal 11 (SIGSEGV)"));
  EXPECT_THAT(childProcesses(), testing::IsEmpty());
  EXPECT_OK(nn_execution_clear_faults(run.execution));
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
  EXPECT_EQ(healthOf(run.compilation).restarts, 1);
}

TEST_P(Transport, HangEndsAtTheDeadline) {
  Run run(finish([](nn_compilation *open) {
    isolate(open);
    EXPECT_OK(nn_compilation_set_step_timeout(open, 50'000'000));
    EXPECT_OK(nn_compilation_inject_fault(open, NN_FAULT_HANG, 0));
  }));
  expectRun(run, NN_FALLBACK_STEP, allOnCpu);
  EXPECT_EQ(run.step(0).status, NN_DEADLINE_MISSED);
  EXPECT_THAT(childProcesses(), testing::IsEmpty());
}

TEST_P(Transport, HostKilledBetweenRunsCostsOneFallback) {
  Run run(finish(isolate));
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
  pid_t host = hostProcesses().at(0);
  pid_t supervisor = childProcesses().at(0);
  kill(host, SIGKILL);
  siginfo_t info;
  waitid(P_PID, supervisor, &info, WEXITED | WNOWAIT | __WALL);
  expectRun(run, NN_FALLBACK_STEP, allOnCpu);
  EXPECT_THAT(run.step(0).cause, HasSubstr("SIGKILL"));
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
}

TEST_P(Transport, ForkedChildGetsAHostOfItsOwn) {
  auto run = std::make_unique<Run>(finish(isolate));
  expectRun(*run, NN_FALLBACK_NONE, asPlanned);
  pid_t child = fork();
  if (child == 0) {
    bool isRight = run->result() == answer && run->ranOn() == asPlanned &&
                   childProcesses().size() == 1;
    run.reset();
    _exit(isRight ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  expectRun(*run, NN_FALLBACK_NONE, asPlanned);
  EXPECT_EQ(healthOf(run->compilation).restarts, 0);
}

TEST_P(Transport, HungHostEndsWhenItsOwnerIsKilled) {
  // Orphans come to this process, which can then see them end.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (fork() == 0) {
    Run run(finish(isolate));
    run.run();
    nn_execution_inject_fault(run.execution, NN_FAULT_HANG, 0);
    std::jthread killer([] {
      usleep(20'000);
      kill(getpid(), SIGKILL);
    });
    run.run();
    _exit(1);
  }
  // The owner, and the supervisor once it has reaped the host.
  std::vector<int> statuses;
  for (int status = 0; wait(&status) > 0;)
    statuses.push_back(status);
  EXPECT_THAT(statuses, testing::UnorderedElementsAre(SIGKILL, 0));
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST_F(Isolation, HostOutlivesTheThreadThatStartedIt) {
  SharedCompilation compilation(nullptr, nn_compilation_free);
  std::jthread([&] { compilation = finish(isolate); }).join();
  TestRun run(compilation.get());
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
}

TEST_F(Isolation, HostThatCannotStartIsAReportedFallback) {
  for (auto [path, cause] : {std::pair{"/no/such/host", "cannot start"},
                             {"false", "exited with status 1"}}) {
    TestRun run(model, [&](nn_compilation *open) {
      EXPECT_OK(nn_compilation_set_isolation(open, path));
    });
    expectRun(run, NN_FALLBACK_STEP, allOnCpu);
    EXPECT_THAT(run.step(0).cause, HasSubstr(cause));
  }
}

TEST_F(Isolation, IsTheDefaultForBuiltInDriversOnly) {
  nn_driver own = nn_driver_sim;
  auto withTable = [](const nn_driver &table) -> Configure {
    return [&](nn_compilation *open) {
      EXPECT_OK(nn_compilation_set_driver(open, "sim", &table));
    };
  };
  for (const auto &[configure, hosts] : {std::pair<Configure, size_t>{{}, 1},
                                         {withTable(nn_driver_sim), 1},
                                         {withTable(own), 0},
                                         {inProcess, 0}}) {
    TestRun run(model, configure);
    expectRun(run, NN_FALLBACK_NONE, asPlanned);
    EXPECT_EQ(childProcesses().size(), hosts);
    EXPECT_EQ(run.step(0).transport,
              hosts ? NN_TRANSPORT_SOCKET : NN_TRANSPORT_DIRECT);
  }
}

TEST_F(Isolation, FatalFaultsNeedIt) {
  EXPECT_FAILS(tryCompile(model,
                          [](nn_compilation *open) {
                            inProcess(open);
                            nn_compilation_inject_fault(open, NN_FAULT_HANG, 0);
                          }),
               NN_INVALID_ARGUMENT, "runs in this process");
  EXPECT_FAILS(nn_execution_inject_fault(TestRun(model, inProcess).execution,
                                         NN_FAULT_CRASH, NN_ALL_DEVICE_STEPS),
               NN_INVALID_ARGUMENT, "'crash'");
}

TEST_F(Isolation, DeadlinesHoldInProcessAndWhilePreparing) {
  model.deviceOptions = {"launch_us", "1e9"};
  TestRun late(model, [](nn_compilation *open) {
    inProcess(open);
    EXPECT_OK(nn_compilation_set_step_timeout(open, 1'000'000));
  });
  expectRun(late, NN_FALLBACK_STEP, allOnCpu);
  EXPECT_EQ(late.step(2).status, NN_DEADLINE_MISSED);

  model.deviceOptions = {"prepare_us", "1e9"};
  TestRun unprepared(model, [](nn_compilation *open) {
    inProcess(open);
    EXPECT_OK(nn_compilation_set_timeout(open, 1'000'000));
  });
  expectRun(unprepared, NN_FALLBACK_STEP, allOnCpu);
  EXPECT_EQ(unprepared.step(4).status, NN_DEADLINE_MISSED);
}

TEST_F(Isolation, BurstServesItsExecutionsAndSlotsAreMappedOnceAndFreed) {
  SharedCompilation compilation = finish(isolate);
  pid_t host = hostProcesses().at(0);
  SharedBurst sleeping = makeBurst(compilation, 0);
  for (int i = 0; i < 2; ++i) {
    TestRun run(compilation.get());
    run.burst = sleeping.get();
    expectRun(run, NN_FALLBACK_NONE, asPlanned);
    expectRun(run, NN_FALLBACK_NONE, asPlanned);
    EXPECT_EQ(countSharedMappings(host), 1 + model.slots.size());
  }
  EXPECT_EQ(countSharedMappings(host), 1);
  EXPECT_FAILS(nn_burst_run(sleeping.get(), TestRun(model).execution),
               NN_INVALID_ARGUMENT, "different compilations");
  sleeping.reset();
  for (int i = 0; i < 5000 && countSharedMappings(host) > 0; ++i)
    usleep(1000);
  EXPECT_EQ(countSharedMappings(host), 0);
}

TEST_F(Isolation, HostFetchesASlotOnlyWhenAStepNamesIt) {
  SharedCompilation compilation = finish(isolate);
  pid_t host = hostProcesses().at(0);
  auto session =
      nn::runtime::devicesOf(compilation.get()).device(0).lastSession();
  void *memory = nullptr;
  EXPECT_OK(session->allocate(8, memory));
  EXPECT_EQ(countSharedMappings(getpid()), 1);
  EXPECT_EQ(countSharedMappings(host), 0);
  session->release(memory);
  EXPECT_FALSE(session->isLost());
}

TEST_F(Isolation, StepMayHaveMoreTensorsThanAMessageOrTheDescriptorsHold) {
  TestModel wide;
  Slots many(4000);
  std::ranges::generate(many, [&] { return wide.addSlot(); });
  wide.addStep(onNpu, {TestModel::input}, many, 1);
  wide.addStep(onNpu, many, {TestModel::output}, 0);
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  rlimit few{256, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  TestRun run(wide, isolate);
  EXPECT_EQ(run.result(), (Floats{8000, 12000}));
  EXPECT_EQ(run.ranOn(), (Names{"npu", "npu"})) << run.step(0).cause;
  setrlimit(RLIMIT_NOFILE, &usual);
}

TEST_F(Isolation, RequestTooLongForARingTakesTheSocket) {
  TestModel wide;
  wide.addStep(onNpu, Slots(300, TestModel::input), {TestModel::output}, 0);
  nn_status status = NN_OK;
  SharedCompilation compilation(compile(wide.get(), isolate, status),
                                nn_compilation_free);
  SharedBurst burst = makeBurst(compilation);
  TestRun run(compilation.get());
  run.burst = burst.get();
  EXPECT_EQ(run.result(), (Floats{300, 600}));
  EXPECT_EQ(run.step(0).transport, NN_TRANSPORT_SOCKET);
}

} // namespace
