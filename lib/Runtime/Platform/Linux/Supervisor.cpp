// A child that is cloned with no exit signal raises no SIGCHLD, and wait()
// passes it over. But exec makes any child an ordinary one. So a supervisor,
// nn-keeper to ps, stands between the application and the program, and never
// execs:
//
//  1. It shares the application's memory, so it costs nothing to make.
//  2. It starts the program, while the thread that made it waits. Only then may
//     it use the C library, since it has that thread's thread-local storage.
//  3. It sleeps until the program or the application ends, or it is asked to
//     stop. From here on it makes only system calls that cannot fail.
//  4. It kills the program's group, reaps the program and leaves its status.

#include "Supervisor.h"

#include "Runtime/Platform/Posix/Spawn.h"
#include "Runtime/Platform/Posix/System.h"
#include "nn/Runtime/Platform/Clock.h"

#include <cerrno>
#include <csignal>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <tuple>
#include <unistd.h>

#ifdef __GLIBC__
/// By the name that sanitizers do not take for a fork.
extern "C" decltype(clone) __clone;
constexpr auto cloneProcess = __clone;
#else
constexpr auto cloneProcess = clone;
#endif

// Instrumented code would use thread-local storage.
#define NN_WITHOUT_TLS                                                         \
  __attribute__((disable_sanitizer_instrumentation, no_stack_protector,        \
                 no_sanitize("address", "thread")))

namespace nn::runtime {

struct Supervisor::Shared {
  /// A futex, which the kernel clears however the supervisor ends.
  enum : int { Gone, Starting, Watching };
  volatile int phase = Starting;

  const Start *startChild = nullptr;
  pid_t application = 0, program = 0;
  int error = ECHILD;
  volatile int64_t timeLeft = never;
  int status = -1;
  alignas(16) std::byte stack[128 << 10];
};

// Before glibc 2.34, and in musl, there is no closefrom. This uses no
// thread-local storage but errno.
void closeDescriptors(int first) {
  constexpr long closeRange = 436;
  if (syscall(closeRange, first, UINT32_MAX, 0) == 0)
    return;
  for (long descriptor = first, end = sysconf(_SC_OPEN_MAX); descriptor < end;
       ++descriptor)
    syscall(SYS_close, descriptor);
}

/// Returns a descriptor that SIGCHLD makes readable, and closes all others.
NN_WITHOUT_TLS static long startProgram(Supervisor::Shared &shared) {
  // The application may ignore SIGCHLD, which would discard the status.
  static const uint64_t defaultAction[4] = {};
  uint64_t signals = uint64_t(1) << (SIGCHLD - 1);
  syscall(SYS_rt_sigaction, SIGCHLD, defaultAction, nullptr, sizeof signals);
  syscall(SYS_prctl, PR_SET_NAME, "nn-keeper");
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGCHLD);
  syscall(SYS_setpgid, 0, 0);
  shared.error = (*shared.startChild)(shared.program);
  closeDescriptors(0);
  return syscall(SYS_signalfd4, -1, &signals, sizeof signals, 0);
}

NN_WITHOUT_TLS static int supervise(void *opaque) {
  auto &shared = *static_cast<Supervisor::Shared *>(opaque);
  // In place of CLONE_CHILD_CLEARTID, which musl refuses.
  syscall(SYS_set_tid_address, &shared.phase);
  pollfd wakeUps{int(startProgram(shared)), POLLIN, 0};
  if (shared.error)
    return 0;
  shared.phase = Supervisor::Shared::Watching;
  syscall(SYS_futex, &shared.phase, FUTEX_WAKE, 1);

  while (wakeUps.fd >= 0 && syscall(SYS_getppid) == shared.application) {
    siginfo_t ending;
    syscall(SYS_waitid, P_PID, shared.program, &ending,
            WEXITED | WNOHANG | WNOWAIT, nullptr);
    int64_t left = shared.timeLeft;
    timespec timeout{time_t(left / second), long(left % second)};
    if (ending.si_pid != 0 ||
        syscall(SYS_ppoll, &wakeUps, 1, &timeout, nullptr, 0) == 0)
      break;
    signalfd_siginfo signal;
    syscall(SYS_read, wakeUps.fd, &signal, sizeof signal);
  }
  if (syscall(SYS_getpgid, shared.program) == shared.program)
    syscall(SYS_kill, -shared.program, SIGKILL);
  syscall(SYS_kill, shared.program, SIGKILL);
  syscall(SYS_wait4, shared.program, &shared.status, 0, nullptr);
  return 0;
}

/// Returns once the supervisor has no more use for this thread's storage.
NN_WITHOUT_TLS static pid_t cloneSupervisor(Supervisor::Shared &shared) {
  // A debugger would take it for a thread.
  pid_t supervisor = cloneProcess(supervise, shared.stack + sizeof shared.stack,
                                  CLONE_VM | CLONE_UNTRACED, &shared);
  // It may be killed before it has named its futex.
  timespec pause{0, 10 * millisecond};
  siginfo_t ending{};
  while (supervisor > 0 && shared.phase == Supervisor::Shared::Starting &&
         ending.si_pid == 0 &&
         syscall(SYS_waitid, P_PID, supervisor, &ending,
                 WEXITED | WNOHANG | WNOWAIT | __WALL, nullptr) == 0)
    syscall(SYS_futex, &shared.phase, FUTEX_WAIT, Supervisor::Shared::Starting,
            &pause);
  return supervisor;
}

Supervisor::Supervisor() = default;
Supervisor::~Supervisor() = default;

int Supervisor::start(const Start &startChild, bool isEmulated) {
  if (isEmulated)
    return startChild(programId);
  shared = std::make_unique_for_overwrite<Shared>();
  shared->startChild = &startChild;
  shared->application = getpid();
  // None of the application's handlers may run in the supervisor.
  uint64_t all = UINT64_MAX, saved = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &saved, sizeof all);
  supervisor = cloneSupervisor(*shared);
  int error = supervisor < 0 ? errno : shared->error;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &saved, nullptr, sizeof all);
  programId = shared->program;
  if (error && supervisor > 0)
    end();
  return error;
}

void Supervisor::endAfter(int64_t nanoseconds) {
  if (supervisor <= 0 || !isStillOurs(supervisor))
    return;
  shared->timeLeft = nanoseconds;
  kill(supervisor, SIGCHLD);
  kill(supervisor, SIGCONT);
}

std::optional<int> Supervisor::end() {
  if (supervisor <= 0)
    return killAndReap(programId);
  endAfter(0);
  // A program that is stuck in the kernel cannot be reaped, and is left behind.
  timespec limit{1, 0};
  for (int64_t deadline = deadlineAfter(second);
       shared->phase == Shared::Watching && !hasPassed(deadline);)
    syscall(SYS_futex, &shared->phase, FUTEX_WAIT, Shared::Watching, &limit);
  killAndReap(supervisor);
  int status = shared->status;
  // One that could not be killed still needs its stack.
  if (shared->phase == Shared::Watching && isStillOurs(supervisor))
    std::ignore = shared.release();
  return status < 0 ? std::nullopt : std::optional(status);
}

} // namespace nn::runtime
