#include "HostProcess.h"

#include "Fork.h"
#include "HostImage.h"
#include "MemoryFile.h"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <spawn.h>
#include <sys/wait.h>

namespace nn::runtime {

constexpr const char *hostName = "nn-driver-host";

/// The program that really runs, if it is not the application: qemu-user or
/// Valgrind. Both disguise /proc/self, and neither /proc/thread-self.
static std::filesystem::path findEmulator() {
  std::error_code ignored;
  auto real = std::filesystem::read_symlink("/proc/thread-self/exe", ignored);
  return real == std::filesystem::read_symlink("/proc/self/exe", ignored)
             ? ""
             : real;
}

/// The kernel cannot run a program for another CPU, so qemu must, with the same
/// libraries.
static std::vector<std::string>
commandUnder(const std::filesystem::path &emulator) {
  if (!emulator.filename().string().starts_with("qemu-"))
    return {};
  std::ifstream words("/proc/thread-self/cmdline");
  for (std::string word; std::getline(words, word, '\0');)
    if (word == "-L" && std::getline(words, word, '\0'))
      return {emulator, "-L", word};
  return {emulator};
}

namespace {
/// The host inherits only standard error, and none of the application's signal
/// settings. In a group of its own it misses the terminal's signals, and takes
/// its driver's children with it.
struct SpawnSettings {
  SpawnSettings(int control, int image) {
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, control, controlDescriptor);
    if (image >= 0)
      posix_spawn_file_actions_adddup2(&actions, image, imageDescriptor);
    posix_spawn_file_actions_addclosefrom_np(&actions,
                                             imageDescriptor + (image >= 0));
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP |
                                              POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
  }
  ~SpawnSettings() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
};
} // namespace

/// Returns an errno value.
static int spawnHost(const std::string &path, int control, int image,
                     Keeper &keeper) {
  std::filesystem::path emulator = findEmulator();
  std::string program =
      path.empty() ? "/proc/self/fd/" + std::to_string(imageDescriptor) : path;
  std::vector<std::string> command = commandUnder(emulator);
  if (command.empty()) {
    command = {hostName};
  } else {
    command.push_back(program);
    program = emulator;
  }
  std::vector<char *> arguments(command.size() + 2);
  for (size_t i = 0; i < command.size(); ++i)
    arguments[i] = command[i].data();
  char owner[32];
  arguments[command.size()] = owner;
  SpawnSettings settings(control, image);
  return keeper.start(
      [&](pid_t &pid) {
        std::snprintf(owner, sizeof owner, "--owner=%d", getpid());
        return posix_spawnp(&pid, program.c_str(), &settings.actions,
                            &settings.attributes, arguments.data(), environ);
      },
      !emulator.empty());
}

nn_status HostProcess::start(const std::string &path, Socket &control) {
  FileDescriptor theirs, image;
  NN_TRY(Socket::makePair(control, theirs));
  if (path.empty())
    NN_TRY(makeMemoryFile(hostName, hostImage(), image, /*isProgram=*/true));
  // The socket is about to take that place.
  if (image.get() == controlDescriptor)
    image =
        FileDescriptor(fcntl(image.get(), F_DUPFD_CLOEXEC, imageDescriptor));
  int error = path.empty() && !image
                  ? EMFILE
                  : spawnHost(path, theirs.get(), image.get(), keeper);
  if (error == 0) {
    generation = processGeneration();
    return NN_OK;
  }
  bool isShortage =
      error == EMFILE || error == ENFILE || error == EAGAIN || error == ENOMEM;
  return fail(isShortage ? NN_OUT_OF_MEMORY : NN_DEVICE_UNAVAILABLE,
              "cannot start the driver's host '%s': %s",
              path.empty() ? hostName : path.c_str(), std::strerror(error));
}

bool HostProcess::isInherited() const {
  return generation != 0 && generation != processGeneration();
}

uint64_t HostProcess::countPageFaults() const {
  char text[512];
  std::snprintf(text, sizeof text, "/proc/%d/stat", keeper.program());
  FileDescriptor file(open(text, O_RDONLY | O_CLOEXEC));
  text[std::max<ssize_t>(read(file.get(), text, sizeof text - 1), 0)] = '\0';
  // The four counts follow the name and seven other fields.
  char *field = std::strrchr(text, ')');
  for (int i = 0; field && i < 8; ++i)
    field = std::strchr(field + 1, ' ');
  uint64_t faults = 0;
  for (int i = 0; field && i < 4; ++i)
    faults += std::strtoull(field, &field, 10);
  return faults;
}

void HostProcess::stopAfter(int64_t nanoseconds) {
  std::lock_guard lock(mutex);
  if (!hasEnded)
    keeper.endAfter(nanoseconds);
}

nn_status HostProcess::stop(Delivery reason) {
  if (isInherited())
    return NN_DEVICE_LOST;
  std::lock_guard lock(mutex);
  if (generation == 0 || std::exchange(hasEnded, true))
    return NN_DEVICE_LOST;
  std::optional<int> status = keeper.end();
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
