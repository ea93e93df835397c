#ifndef NN_RUNTIME_PLATFORM_POSIX_SPAWN_H
#define NN_RUNTIME_PLATFORM_POSIX_SPAWN_H

#include "nn/Runtime/Platform/Process.h"

#include <spawn.h>

namespace nn::runtime {

ExitStatus decodeWaitStatus(int status);

/// For exec. They point into `command`.
std::vector<char *> toArguments(Command &command);

/// Those of this process that are open, from `first` on.
std::vector<int> listDescriptors(int first);

/// Once the application has reaped it, the pid may be another process's.
bool isStillOurs(pid_t child);
/// Kills the child's group, and gives its wait status if that can be had.
std::optional<int> killAndReap(pid_t child);

/// How to start a program: the one place that does.
class Spawn {
public:
  /// The program sees `command` as its arguments, its own name first.
  Spawn(std::string program, Command command);
  ~Spawn();
  Spawn(const Spawn &) = delete;
  Spawn &operator=(const Spawn &) = delete;

  // These take effect in the child, in the order of the calls.
  void redirect(int from, int to);
  /// Those that are open now.
  void closeFrom(int first);
  /// It gets a process group of its own, and none of our signal settings.
  void detach();
  /// It can be written over, within its length, until `run`.
  std::span<char> lastArgument() { return command.back(); }

  /// Returns an errno value, and allocates nothing.
  int run(pid_t &child) const;

private:
  std::string program;
  Command command;
  std::vector<char *> arguments;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_POSIX_SPAWN_H
