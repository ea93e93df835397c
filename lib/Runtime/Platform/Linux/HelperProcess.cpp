#include "Runtime/Platform/HelperProcess.h"

#include "Spawn.h"
#include "Supervisor.h"

#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <poll.h>
#include <sys/prctl.h>
#include <thread>
#include <unistd.h>

namespace nn::runtime {

// What a helper is started with.
constexpr int socketDescriptor = 3, imageDescriptor = 4;
constexpr const char *ownerFlag = "--owner=";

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
static Command commandUnder(const std::filesystem::path &emulator) {
  if (!emulator.filename().string().starts_with("qemu-"))
    return {};
  std::ifstream words("/proc/thread-self/cmdline");
  for (std::string word; std::getline(words, word, '\0');)
    if (word == "-L" && std::getline(words, word, '\0'))
      return {emulator, "-L", word};
  return {emulator};
}

struct HelperProcess::State : Supervisor {};

HelperProcess::HelperProcess() : state(std::make_unique<State>()) {}
HelperProcess::~HelperProcess() = default;

int HelperProcess::start(const char *name, const std::string &path,
                         FileDescriptor image, const FileDescriptor &socket) {
  // The socket is about to take that place.
  if (image.get() == socketDescriptor) {
    image =
        FileDescriptor(fcntl(image.get(), F_DUPFD_CLOEXEC, imageDescriptor));
    if (!image)
      return EMFILE;
  }
  std::filesystem::path emulator = findEmulator();
  std::string program =
      image ? "/proc/self/fd/" + std::to_string(imageDescriptor) : path;
  Command command = commandUnder(emulator);
  if (command.empty()) {
    command = {name};
  } else {
    command.push_back(program);
    program = emulator;
  }
  // Room for the owner, which is the process that runs the spawn.
  command.emplace_back(32, '\0');

  Spawn spawn(std::move(program), std::move(command));
  spawn.redirect(socket.get(), socketDescriptor);
  if (image)
    spawn.redirect(image.get(), imageDescriptor);
  spawn.detach();
  return state->start(
      [&](pid_t &child) {
        std::span<char> owner = spawn.lastArgument();
        std::snprintf(owner.data(), owner.size(), "%s%d", ownerFlag, getpid());
        return spawn.run(child);
      },
      !emulator.empty());
}

uint64_t HelperProcess::countPageFaults() const {
  char text[512];
  std::snprintf(text, sizeof text, "/proc/%d/stat", state->program());
  auto file = FileDescriptor::openToRead(text);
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

void HelperProcess::killAfter(int64_t nanoseconds) {
  state->endAfter(nanoseconds);
}

std::optional<ExitStatus> HelperProcess::kill() {
  std::optional<int> status = state->end();
  return status ? std::optional(decodeWaitStatus(*status)) : std::nullopt;
}

/// The helper's other threads may be stuck. Mostly the socket tells that the
/// owner has gone; but a fork of the owner may hold that open.
static void watchOwner(pid_t owner) {
  constexpr int intervalMilliseconds = 250;
  pollfd socket{socketDescriptor, POLLRDHUP, 0};
  while (getppid() == owner && poll(&socket, 1, intervalMilliseconds) <= 0) {
  }
  exitHelper();
}

FileDescriptor becomeHelper(const char *name, int argc, char **argv) {
  std::string_view argument = argc == 2 ? argv[1] : "";
  pid_t owner = 0;
  if (argument.starts_with(ownerFlag))
    std::from_chars(argument.data() + std::strlen(ownerFlag),
                    argument.data() + argument.size(), owner);
  if (owner <= 0 || fcntl(socketDescriptor, F_SETFD, FD_CLOEXEC) != 0)
    return {};
  closeDescriptors(imageDescriptor);
  prctl(PR_SET_NAME, name);
  // The application's standard input and output are not for a helper, and the
  // state of its standard error is no reason to stop.
  std::freopen("/dev/null", "r", stdin);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGTTOU, SIG_IGN);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::thread(watchOwner, owner).detach();
  return FileDescriptor(socketDescriptor);
}

void exitHelper() {
  kill(-getpid(), SIGKILL);
  _exit(0);
}

void crashHelper() {
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(SIGSEGV);
}

} // namespace nn::runtime
