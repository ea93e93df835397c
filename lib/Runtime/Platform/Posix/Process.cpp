#include "nn/Runtime/Platform/Process.h"

#include "Poll.h"
#include "Retry.h"
#include "Spawn.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace nn::runtime {

Command getArguments(int argc, char **argv) {
  return {argv + (argc > 0), argv + argc};
}

const char *ExitStatus::signalName() const {
  constexpr std::pair<int, const char *> names[] = {
      {SIGABRT, "ABRT"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},
      {SIGILL, "ILL"},   {SIGKILL, "KILL"}, {SIGSEGV, "SEGV"},
      {SIGSYS, "SYS"},   {SIGTERM, "TERM"}, {SIGTRAP, "TRAP"}};
  for (auto [number, name] : names)
    if (number == signal)
      return name;
  return nullptr;
}

const char *ExitStatus::signalDescription() const { return strsignal(signal); }

ChildProcess::~ChildProcess() {
  // Once the application has reaped it, the pid may be another process's.
  if (id > 0 && waitpid(id, nullptr, WNOHANG) == 0) {
    kill(id, SIGKILL);
    wait();
  }
}

bool ChildProcess::start(Command command, Output output) {
  std::string program = command[0];
  Spawn spawn(std::move(program), std::move(command));
  FileDescriptor theirs;
  if (output == Output::Captured) {
    int ends[2];
#ifdef __linux__
    if (pipe2(ends, O_CLOEXEC) != 0)
      return false;
#else
    if (pipe(ends) != 0)
      return false;
    for (int end : ends)
      fcntl(end, F_SETFD, FD_CLOEXEC);
#endif
    captured = FileDescriptor(ends[0]);
    theirs = FileDescriptor(ends[1]);
    for (int stream : {STDOUT_FILENO, STDERR_FILENO})
      spawn.redirect(theirs.get(), stream);
    spawn.closeFrom(STDERR_FILENO + 1);
  } else if (output == Output::ToStandardError) {
    spawn.redirect(STDERR_FILENO, STDOUT_FILENO);
  }
  pid_t child = 0;
  int error = spawn.run(child);
  id = error ? 0 : child;
  errno = error;
  return error == 0;
}

bool ChildProcess::readOutput(std::string &text, int64_t deadline) const {
  while (!hasPassed(deadline)) {
    if (!pollUntil(captured.get(), POLLIN, deadline))
      continue;
    char part[4096];
    ssize_t length = retry(read, captured.get(), part, sizeof part);
    if (length <= 0)
      return true;
    text.append(part, length);
  }
  return false;
}

std::optional<ExitStatus> ChildProcess::wait() {
  pid_t child = std::exchange(id, 0);
  int status = 0;
  if (retry(waitpid, child, &status, 0) != child)
    return std::nullopt;
  return decodeWaitStatus(status);
}

void replaceProcess(Command command) {
  execvp(command[0].c_str(), toArguments(command).data());
}

} // namespace nn::runtime
