#ifndef NN_RUNTIME_ISOLATION_HOSTPROCESS_H
#define NN_RUNTIME_ISOLATION_HOSTPROCESS_H

#include "Socket.h"

#include <mutex>

namespace nn::runtime {

/// A running nn-driver-host, which is killed and reaped with this object. It
/// also ends itself when its owner dies.
class HostProcess {
public:
  ~HostProcess() { stop(Delivery::Closed); }

  /// Searches for the program if `path` is empty.
  nn_status start(const std::string &path, Socket &control);

  /// Kills it because of a failed delivery, and returns the status for that.
  nn_status stop(Delivery reason);
  /// Valid after `stop`.
  const char *howItEnded() const { return ending; }

  /// After a fork, the host still belongs to the parent, and the child must
  /// leave it alone.
  bool isInherited() const;

private:
  std::mutex mutex;
  pid_t pid = 0;
  bool hasEnded = false;
  uint32_t forksAtStart = 0;
  char ending[160] = "the device was lost";
};

} // namespace nn::runtime

#endif // NN_RUNTIME_ISOLATION_HOSTPROCESS_H
