// A helper is in a job of its own, which the system ends when the application
// does. Its socket comes as its standard input.

#include "Runtime/Platform/HelperProcess.h"

#include "Runtime/Platform/SystemFiles.h"
#include "Spawn.h"
#include "nn/Runtime/Platform/Clock.h"
#include "nn/Runtime/Platform/MemoryFile.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <psapi.h>

namespace nn::runtime {

constexpr std::string_view helperFlag = "--helper";

struct HelperProcess::State {
  void cancelTimer() {
    if (timer)
      DeleteTimerQueueTimer(nullptr, std::exchange(timer, nullptr),
                            INVALID_HANDLE_VALUE);
  }
  ~State() { cancelTimer(); }

  Handle job, process;
  HANDLE timer = nullptr;
  std::string imagePath;
};

HelperProcess::HelperProcess() : state(std::make_unique<State>()) {}
HelperProcess::~HelperProcess() = default;

int HelperProcess::start(const char *name, const std::string &path,
                         FileDescriptor image, const FileDescriptor &socket) {
  state->imagePath = image ? pathOfMemoryFile(image) : "";
  state->job.reset(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
      JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION child;
  if (!succeeded(state->job &&
                 SetInformationJobObject(state->job.get(),
                                         JobObjectExtendedLimitInformation,
                                         &limits, sizeof limits)) ||
      !spawn(image ? state->imagePath : path, {name, std::string(helperFlag)},
             {handleOf(socket.get()), errors, errors},
             CREATE_SUSPENDED | DETACHED_PROCESS, child))
    return errno;
  state->process.reset(child.hProcess);
  Handle thread(child.hThread);
  if (!succeeded(AssignProcessToJobObject(state->job.get(), child.hProcess))) {
    TerminateProcess(child.hProcess, 1);
    return errno;
  }
  ResumeThread(thread.get());
  return 0;
}

int64_t HelperProcess::id() const { return GetProcessId(state->process.get()); }

uint64_t HelperProcess::countPageFaults() const {
  PROCESS_MEMORY_COUNTERS counters{};
  GetProcessMemoryInfo(state->process.get(), &counters, sizeof counters);
  return counters.PageFaultCount;
}

void HelperProcess::killAfter(int64_t nanoseconds) {
  state->cancelTimer();
  CreateTimerQueueTimer(
      &state->timer, nullptr,
      [](void *job, BOOLEAN) { TerminateJobObject(job, 1); }, state->job.get(),
      millisecondsUntil(now() + nanoseconds), 0, WT_EXECUTEONLYONCE);
}

std::optional<ExitStatus> HelperProcess::kill() {
  TerminateJobObject(state->job.get(), 1);
  // One that is stuck in the kernel is left behind.
  if (WaitForSingleObject(state->process.get(), 1000) != WAIT_OBJECT_0)
    return std::nullopt;
  ExitStatus status = getExitStatus(state->process.get());
  state->process.reset();
  removeCodeFile(state->imagePath.c_str());
  return status;
}

FileDescriptor becomeHelper(const char *, int argc, char **argv) {
  if (argc != 2 || argv[1] != helperFlag)
    return {};
  FileDescriptor socket = FileDescriptor::duplicate(_fileno(stdin));
  std::freopen("NUL", "r", stdin);
  // A crash must not wait for a dialog or a debugger.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS *crash) -> LONG {
    return TerminateProcess(GetCurrentProcess(),
                            crash->ExceptionRecord->ExceptionCode);
  });
  return socket;
}

void exitHelper() {
  TerminateProcess(GetCurrentProcess(), 0);
  std::abort();
}

void crashHelper() {
  RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0,
                 nullptr);
}

} // namespace nn::runtime
