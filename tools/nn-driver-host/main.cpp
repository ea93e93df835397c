// Runs one driver for the runtime, which starts this program and talks to it
// over a socket.

#include "Isolation/HostImage.h"
#include "Server.h"

#include <charconv>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <thread>

using namespace nn::runtime;

// A host starts no other, and cannot hold its own image.
Bytes nn::runtime::hostImage() { return {}; }

/// It takes along any children of the driver, and waits for none of its
/// threads.
[[noreturn]] static void endAtOnce() {
  kill(-getpid(), SIGKILL);
  _exit(0);
}

/// The driver may be stuck, so a thread of its own watches the owner. Mostly
/// the socket tells; but a fork of the owner may hold that open.
static void watchOwner(pid_t owner) {
  constexpr int intervalMilliseconds = 250;
  pollfd control{controlDescriptor, POLLRDHUP, 0};
  while (getppid() == owner && poll(&control, 1, intervalMilliseconds) <= 0) {
  }
  endAtOnce();
}

int main(int argc, char **argv) {
  constexpr std::string_view flag = "--owner=";
  std::string_view argument = argc == 2 ? argv[1] : "";
  pid_t owner = 0;
  if (argument.starts_with(flag))
    std::from_chars(argument.data() + flag.size(),
                    argument.data() + argument.size(), owner);
  if (owner <= 0 || fcntl(controlDescriptor, F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs(
        "nn-driver-host: error: the runtime starts this program itself\n",
        stderr);
    return 1;
  }
  close(imageDescriptor);
  prctl(PR_SET_NAME, "nn-driver-host");
  // The application's standard input and output are not for a driver, and the
  // state of its standard error is no reason to stop.
  std::freopen("/dev/null", "r", stdin);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGTTOU, SIG_IGN);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::thread(watchOwner, owner).detach();
  Server server;
  Socket control{FileDescriptor(controlDescriptor)};
  server.serveControl(control);
  endAtOnce();
}
