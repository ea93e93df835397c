#ifndef NN_RUNTIME_PLATFORM_LINUX_SUPERVISOR_H
#define NN_RUNTIME_PLATFORM_LINUX_SUPERVISOR_H

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <sys/types.h>

namespace nn::runtime {

/// Runs a program that the application's SIGCHLD and wait() never see.
/// Supervisor.cpp opens with how.
class Supervisor {
public:
  /// Starts the program in a process group of its own, as a child of the
  /// process that calls it. It returns an errno value, and must not allocate.
  using Start = std::function<int(pid_t &)>;

  Supervisor();
  ~Supervisor();

  /// Returns an errno value. Emulators know only ordinary children, so there
  /// the program is one.
  int start(const Start &startChild, bool isEmulated);
  pid_t program() const { return programId; }

  /// Kills the program after this long, unless it is an ordinary child.
  void endAfter(int64_t nanoseconds);
  /// Kills its group now, and gives its wait status if that can be had.
  std::optional<int> end();

  struct Shared;

private:
  std::unique_ptr<Shared> shared;
  pid_t supervisor = 0, programId = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_LINUX_SUPERVISOR_H
