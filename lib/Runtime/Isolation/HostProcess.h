#ifndef NN_RUNTIME_ISOLATION_HOSTPROCESS_H
#define NN_RUNTIME_ISOLATION_HOSTPROCESS_H

#include "Runtime/Platform/HelperProcess.h"
#include "Socket.h"

#include <mutex>

namespace nn::runtime {

/// A running nn-driver-host, which is killed and reaped with this object. It
/// also ends when its owner dies.
class HostProcess {
public:
  ~HostProcess() { stop(Delivery::Closed); }

  /// Starts the runtime's own copy of the program if `path` is empty.
  nn_status start(const std::string &path, Socket &control);

  /// Kills it because of a failed delivery, and returns the status for that.
  nn_status stop(Delivery reason);
  /// Valid after `stop`.
  const char *howItEnded() const { return ending; }
  /// For when nobody may come to `stop` it.
  void stopAfter(int64_t nanoseconds);

  /// It grows while a driver loads or compiles code, and not while it waits or
  /// spins.
  uint64_t countPageFaults() const { return process.countPageFaults(); }

  /// After a fork, the host still belongs to the parent, and the child must
  /// leave it alone.
  bool isInherited() const;

private:
  std::mutex mutex;
  HelperProcess process;
  uint32_t generation = 0; ///< Zero until it has started.
  bool hasEnded = false;
  char ending[160] = "the device was lost";
};

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_HOSTPROCESS_H
