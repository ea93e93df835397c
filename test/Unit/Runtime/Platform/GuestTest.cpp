#include "DeviceFixture.h"
#include "Runtime/Platform/CpuCount.h"

#include <csignal>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace {

using Guest = DeviceFixture;

/// From now on, any other system call kills the process.
void allowOnly(std::initializer_list<uint32_t> calls) {
  std::vector<sock_filter> filter = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (uint32_t call : calls) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  sock_fprog program{uint16_t(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
    _exit(2);
}

/// The wait status of a child that exits with 0 if `body` returns true.
int statusOfChild(const std::function<bool()> &body) {
  pid_t child = fork();
  if (child == 0)
    syscall(SYS_exit_group, body() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void onOneThread(nn_compilation *open) {
  nn_compilation_set_threads(open, 1);
  inProcess(open);
}

TEST_F(Guest, SteadyRunOnOneThreadMakesNoSystemCall) {
  TestRun run(model, onOneThread);
  expectRun(run, NN_FALLBACK_NONE, asPlanned);
  EXPECT_EQ(statusOfChild([&] {
              run.output[0] = 0;
              allowOnly({SYS_exit_group});
              return run.run() == NN_OK && run.output == answer;
            }),
            0);
}

TEST_F(Guest, CpuNeedsNoFileAndNoChild) {
  EXPECT_EQ(statusOfChild([&] {
              allowOnly(
                  {SYS_exit_group, SYS_brk, SYS_mmap, SYS_munmap, SYS_madvise});
              TestRun run(model, [](nn_compilation *open) {
                onOneThread(open);
                nn_compilation_set_mode(open, NN_MODE_CPU_ONLY);
              });
              return run.result() == answer;
            }),
            0);
}

size_t countThreads() { return countEntries("/proc/self/task"); }

int32_t parallelRegion(nn_context *context, const nn_tensor *inputs,
                       nn_tensor *outputs) {
  context->parallel_for(context, [](auto...) {}, nullptr, 1000);
  return sum_region(context, inputs, outputs);
}

bool areOtherThreadsAsleep() {
  for (const auto &task :
       std::filesystem::directory_iterator("/proc/self/task"))
    if (task.path().filename() != std::to_string(getpid()) &&
        readFile(task.path() / "stat").find(") S ") == std::string::npos)
      return false;
  return true;
}

/// A child of `fork` begins with one thread, whatever earlier tests did.
TEST_F(Guest, ModelsShareOnePoolThatStartsLateAndThenSleeps) {
  TestModel other;
  other.addStep(onCpu, {TestModel::input}, {TestModel::output}, 1);
  model.regions[1].run = other.regions[0].run = parallelRegion;
  EXPECT_EQ(statusOfChild([&] {
              TestRun first(model), second(other);
              EXPECT_EQ(countThreads(), 1);
              EXPECT_OK(first.run());
              EXPECT_OK(second.run());
              EXPECT_EQ(countThreads(), nn::runtime::usableCpuCount());
              for (int i = 0; i < 60'000 && !areOtherThreadsAsleep(); ++i)
                usleep(1000);
              return areOtherThreadsAsleep() && !HasFailure();
            }),
            0);
}

TEST_F(Guest, CallersThreadsReplaceThePool) {
  model.regions[1].run = parallelRegion;
  EXPECT_EQ(statusOfChild([&] {
              int64_t items = 0;
              auto loop = [](void *total, nn_task, void *, int64_t count) {
                *static_cast<int64_t *>(total) += count;
              };
              TestRun run(model, [&](nn_compilation *open) {
                nn_compilation_set_parallel_for(open, loop, &items, 4);
              });
              return run.result() == answer && items == 1000 &&
                     countThreads() == 1;
            }),
            0);
}

TEST_F(Guest, PoolIsSizedByAffinity) {
  EXPECT_EQ(statusOfChild([] {
              cpu_set_t one{};
              CPU_SET(sched_getcpu(), &one);
              return sched_setaffinity(0, sizeof one, &one) == 0 &&
                     nn::runtime::usableCpuCount() == 1;
            }),
            0);
}

TEST_F(Guest, ModelWithNoDeviceStartsNoProcess) {
  TestModel plain;
  plain.addStep(onCpu, {TestModel::input}, {TestModel::output}, 1);
  TestRun run(plain);
  EXPECT_OK(run.run());
  EXPECT_THAT(childProcesses(), testing::IsEmpty());
}

TEST_F(Guest, HostIsUnseenByWaitAndSigchld) {
  static volatile sig_atomic_t signals = 0;
  for (sighandler_t handler : {+[](int) { signals = 1; }, SIG_IGN})
    EXPECT_EQ(statusOfChild([&] {
                signal(SIGCHLD, handler);
                TestRun run(model);
                EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
                nn_execution_inject_fault(run.execution, NN_FAULT_CRASH, 0);
                EXPECT_EQ(run.result(), answer);
                EXPECT_THAT(run.step(0).cause, testing::HasSubstr("SIGSEGV"));
                return !signals && !HasFailure();
              }),
              0);
}

TEST_F(Guest, HostHoldsNoDescriptorAndMissesTheGroupsSignals) {
  EXPECT_EQ(statusOfChild([&] {
              setpgid(0, 0);
              signal(SIGINT, [](int) {});
              int ends[2];
              EXPECT_EQ(pipe2(ends, O_NONBLOCK), 0);
              dup2(ends[1], STDIN_FILENO);
              TestRun run(model);
              close(ends[1]);
              close(STDIN_FILENO);
              char byte;
              EXPECT_EQ(read(ends[0], &byte, 1), 0);
              kill(0, SIGINT);
              expectRun(run, NN_FALLBACK_NONE, asPlanned);
              return !HasFailure();
            }),
            0);
}

/// glibc has closefrom only since 2.34.
void closeFrom(int first) {
  for (int descriptor = first; descriptor < FD_SETSIZE; ++descriptor)
    close(descriptor);
}

TEST_F(Guest, NeedsNoStandardStreamsAndHeedsALimitOnFileSizes) {
  EXPECT_EQ(statusOfChild([&] {
              closeFrom(0);
              TestRun closed(model);
              rlimit none{};
              setrlimit(RLIMIT_FSIZE, &none);
              TestRun limited(model);
              return limited.result() == answer &&
                     limited.ranOn() == allOnCpu && hostProcesses().size() == 1;
            }),
            0);
}

TEST_F(Guest, WritingToClosedStandardStreamsDisturbsNothing) {
  EXPECT_EQ(statusOfChild([&] {
              closeFrom(0);
              TestRun run(model);
              run.run();
              for (int stream = 0; stream < 3; ++stream)
                EXPECT_EQ(write(stream, "a line.\n", 8), -1);
              expectRun(run, NN_FALLBACK_NONE, asPlanned);
              return !HasFailure();
            }),
            0);
}

TEST_F(Guest, LeavesAloneTheDescriptorsThatReplacedItsOwn) {
  auto actLikeADaemon = [&](TestRun &run) {
    closeFrom(3);
    int ends[16];
    for (int i = 0; i < 16; i += 2)
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends + i);
    EXPECT_EQ(run.result(), answer);
    expectRun(run, NN_FALLBACK_NONE, asPlanned);
    for (char byte = 0; int end : ends)
      EXPECT_TRUE(read(end, &byte, 1) == -1 && errno == EAGAIN);
    return !HasFailure();
  };
  EXPECT_EQ(statusOfChild([&] {
              TestRun run(model);
              run.run();
              return statusOfChild([&] { return actLikeADaemon(run); }) == 0 &&
                     actLikeADaemon(run);
            }),
            0);
}

TEST_F(Guest, InstallsNoSignalHandler) {
  auto handlers = [] {
    std::vector<sighandler_t> found;
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      found.push_back(action.sa_handler);
    }
    return found;
  };
  auto before = handlers();
  TestRun run(model, isolate);
  EXPECT_OK(nn_execution_inject_fault(run.execution, NN_FAULT_CRASH, 2));
  EXPECT_EQ(run.result(), answer);
  EXPECT_EQ(handlers(), before);
}

} // namespace
