// Runs one driver for the runtime, which starts this program and talks to it
// over a socket.

#include "Runtime/Platform/HelperProcess.h"
#include "Server.h"

#include <cstdio>

using namespace nn::runtime;

int main(int argc, char **argv) {
  FileDescriptor socket = becomeHelper(hostName, argc, argv);
  if (!socket) {
    std::fprintf(stderr, "%s: error: the runtime starts this program itself\n",
                 hostName);
    return 1;
  }
  Server server;
  Socket control(std::move(socket));
  server.serveControl(control);
  exitHelper();
}
