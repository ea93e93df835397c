#include "HostProcess.h"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>

namespace nn::runtime {

constexpr const char *hostName = "nn-driver-host";

/// How many forks lie between the program's first process and this one.
static std::atomic<uint32_t> forks = 0;

/// A bare name, if it is not beside the application, so that PATH is searched.
static std::string findHost() {
  std::error_code error;
  std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe", error)
          .replace_filename(hostName);
  return !error && access(beside.c_str(), X_OK) == 0 ? beside.string()
                                                     : hostName;
}

/// Returns an errno value.
static int spawn(std::string program, int control, pid_t &pid) {
  std::string owner = "--owner=" + std::to_string(getpid());
  char *arguments[] = {program.data(), owner.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, control, controlDescriptor);
  posix_spawn_file_actions_addclosefrom_np(&actions, controlDescriptor + 1);
  // In a group of its own it misses the terminal's signals, and takes its
  // driver's children with it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  int error = posix_spawnp(&pid, program.c_str(), &actions, &attributes,
                           arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

nn_status HostProcess::start(const std::string &path, Socket &control) {
  [[maybe_unused]] static int registered =
      pthread_atfork(nullptr, nullptr, [] { ++forks; });
  forksAtStart = forks;
  FileDescriptor theirs;
  NN_TRY(Socket::makePair(control, theirs));
  std::string program = path.empty() ? findHost() : path;
  int error = spawn(program, theirs.get(), pid);
  if (error == 0)
    return NN_OK;
  pid = 0;
  return fail(
      NN_DEVICE_UNAVAILABLE, "cannot start the driver's host '%s': %s%s",
      program.c_str(), std::strerror(error),
      path.empty() ? " (put it beside the application, or on PATH)" : "");
}

bool HostProcess::isInherited() const {
  return pid != 0 && forks != forksAtStart;
}

/// The wait status, unless the application has taken it. Then the pid may be
/// another process's, and is spared.
static std::optional<int> killAndReap(pid_t pid) {
  siginfo_t info;
  if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
    return std::nullopt;
  kill(-pid, SIGKILL);
  kill(pid, SIGKILL);
  int status = 0;
  return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid
             ? std::optional(status)
             : std::nullopt;
}

nn_status HostProcess::stop(Delivery reason) {
  if (isInherited())
    return NN_DEVICE_LOST;
  std::lock_guard lock(mutex);
  if (pid == 0 || std::exchange(hasEnded, true))
    return NN_DEVICE_LOST;
  std::optional<int> status = killAndReap(pid);
  auto record = [&](const char *format, auto... values) {
    std::snprintf(ending, sizeof ending, format, hostName, values...);
  };
  if (reason == Delivery::TimedOut)
    record("the deadline passed, so %s was killed (timeout)");
  else if (reason == Delivery::Malformed)
    record("%s sent a malformed reply, and was killed");
  else if (!status)
    record("%s ended");
  else if (WIFEXITED(*status))
    record("%s exited with status %d", WEXITSTATUS(*status));
  else if (const char *name = sigabbrev_np(WTERMSIG(*status)))
    record("%s crashed with signal %d (SIG%s)", WTERMSIG(*status), name);
  else
    record("%s crashed with signal %d", WTERMSIG(*status));
  return reason == Delivery::TimedOut ? NN_DEADLINE_MISSED : NN_DEVICE_LOST;
}

} // namespace nn::runtime
