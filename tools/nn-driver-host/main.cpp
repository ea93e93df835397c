// Runs one driver for the runtime, which starts this program and talks to it
// over a socket.

#include "Server.h"

#include <charconv>
#include <csignal>
#include <cstdio>
#include <fcntl.h>
#include <poll.h>
#include <thread>

using namespace nn::runtime;

/// It takes along any children of the driver, and waits for none of its
/// threads.
[[noreturn]] static void endAtOnce() {
  kill(-getpid(), SIGKILL);
  _exit(0);
}

/// The driver may be stuck, so a thread of its own watches the owner. Mostly
/// the socket tells; but a fork of the owner may hold that open.
/// PR_SET_PDEATHSIG would fire when just the thread that started us ends.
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
    std::fputs("nn-driver-host: error: the runtime starts this program itself: "
               "see nn-run --isolate\n",
               stderr);
    return 1;
  }
  // The application's standard output is not for a driver's chatter.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::thread(watchOwner, owner).detach();
  Server server;
  Socket control{FileDescriptor(controlDescriptor)};
  server.serveControl(control);
  endAtOnce();
}
