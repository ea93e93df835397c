#include "Runtime/Platform/HelperProcess.h"

#include "Runtime/Platform/Posix/Helper.h"
#include "Runtime/Platform/Posix/Spawn.h"
#include "Runtime/Platform/Posix/System.h"
#include "Supervisor.h"

#include <cstdio>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace nn::runtime {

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

int64_t HelperProcess::id() const { return state->program(); }

uint64_t HelperProcess::countPageFaults() const {
  return runtime::countPageFaults(state->program());
}

void HelperProcess::killAfter(int64_t nanoseconds) {
  state->endAfter(nanoseconds);
}

std::optional<ExitStatus> HelperProcess::kill() {
  std::optional<int> status = state->end();
  return status ? std::optional(decodeWaitStatus(*status)) : std::nullopt;
}

} // namespace nn::runtime
