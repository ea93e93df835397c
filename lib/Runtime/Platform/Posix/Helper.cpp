// The helper's side.

#include "Helper.h"

#include "Poll.h"
#include "Runtime/Platform/HelperProcess.h"
#include "System.h"

#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <thread>
#include <unistd.h>

namespace nn::runtime {

/// The helper's other threads may be stuck. Mostly the socket tells that the
/// owner has gone; but a fork of the owner may hold that open.
static void watchOwner(pid_t owner) {
  constexpr int intervalMilliseconds = 250;
  pollfd socket{socketDescriptor, hangUp, 0};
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
  setUpHelper(name);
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
  forbidCoreFile();
  std::signal(SIGSEGV, SIG_DFL);
  std::raise(SIGSEGV);
}

} // namespace nn::runtime
