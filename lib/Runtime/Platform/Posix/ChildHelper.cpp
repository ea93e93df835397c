// A helper as an ordinary child, for systems that allow no other.

#include "Helper.h"
#include "Runtime/Platform/HelperProcess.h"
#include "Runtime/Platform/SystemFiles.h"
#include "Spawn.h"
#include "System.h"
#include "nn/Runtime/Platform/MemoryFile.h"

#include <cerrno>
#include <fcntl.h>
#include <unistd.h>

namespace nn::runtime {

struct HelperProcess::State {
  pid_t child = 0;
};

HelperProcess::HelperProcess() : state(std::make_unique<State>()) {}
HelperProcess::~HelperProcess() = default;

int HelperProcess::start(const char *name, const std::string &path,
                         FileDescriptor image, const FileDescriptor &socket) {
  std::string program = image          ? pathOfMemoryFile(image)
                        : path.empty() ? findShippedHelper(name)
                                       : path;
  if (program.empty())
    return ENOTSUP;
  // A descriptor that is redirected to itself may still be closed by exec.
  FileDescriptor moved(
      fcntl(socket.get(), F_DUPFD_CLOEXEC, socketDescriptor + 1));
  if (!moved)
    return errno;
  Spawn spawn(program, {name, ownerFlag + std::to_string(getpid())});
  spawn.redirect(moved.get(), socketDescriptor);
  spawn.detach();
  int error = spawn.run(state->child);
  // One that starts removes its own file.
  if (error)
    removeCodeFile(program.c_str());
  return error;
}

int64_t HelperProcess::id() const { return state->child; }

uint64_t HelperProcess::countPageFaults() const {
  return runtime::countPageFaults(state->child);
}

void HelperProcess::killAfter(int64_t) {}

std::optional<ExitStatus> HelperProcess::kill() {
  std::optional<int> status = killAndReap(state->child);
  return status ? std::optional(decodeWaitStatus(*status)) : std::nullopt;
}

void closeDescriptors(int first) {
  for (int descriptor : listDescriptors(first))
    close(descriptor);
}

} // namespace nn::runtime
