#include "HostProcess.h"

#include "HostImage.h"
#include "nn/Runtime/Platform/Fork.h"
#include "nn/Runtime/Platform/MemoryFile.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace nn::runtime {

nn_status HostProcess::start(const std::string &path, Socket &control) {
  FileDescriptor theirs, image;
  NN_TRY(Socket::makePair(control, theirs));
  if (path.empty() && !hostImage().empty())
    NN_TRY(makeMemoryFile(hostName, hostImage(), image, /*isProgram=*/true));
  int error = process.start(hostName, path, std::move(image), theirs);
  if (error == 0) {
    control.setPeer(process.id());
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

void HostProcess::stopAfter(int64_t nanoseconds) {
  std::lock_guard lock(mutex);
  if (!hasEnded)
    process.killAfter(nanoseconds);
}

nn_status HostProcess::stop(Delivery reason) {
  if (isInherited())
    return NN_DEVICE_LOST;
  std::lock_guard lock(mutex);
  if (generation == 0 || std::exchange(hasEnded, true))
    return NN_DEVICE_LOST;
  std::optional<ExitStatus> status = process.kill();
  auto record = [&](const char *format, auto... values) {
    std::snprintf(ending, sizeof ending, format, hostName, values...);
  };
  if (reason == Delivery::TimedOut)
    record("the deadline passed, so %s was killed (timeout)");
  else if (reason == Delivery::Malformed)
    record("%s sent a malformed reply, and was killed");
  else if (!status)
    record("%s ended");
  else if (status->signal == 0)
    record("%s exited with status %d", status->code);
  else if (const char *name = status->signalName())
    record("%s crashed with signal %d (SIG%s)", status->signal, name);
  else
    record("%s crashed with signal %d", status->signal);
  return reason == Delivery::TimedOut ? NN_DEADLINE_MISSED : NN_DEVICE_LOST;
}

} // namespace nn::runtime
