// A program that works for the runtime, unseen by the application.

#ifndef NN_RUNTIME_PLATFORM_HELPERPROCESS_H
#define NN_RUNTIME_PLATFORM_HELPERPROCESS_H

#include "nn/Runtime/Platform/Process.h"

#include <memory>

namespace nn::runtime {

/// The runtime's side. The helper inherits only standard error and its socket,
/// misses the terminal's signals, and ends with the application. On Linux that
/// gets no signal when the helper ends, and cannot wait for it.
class HelperProcess {
public:
  HelperProcess();
  ~HelperProcess();

  /// Starts the program in `image`, if that is open, or else the one at `path`.
  /// Without either it starts the one that came with the application. Returns
  /// an errno value.
  int start(const char *name, const std::string &path, FileDescriptor image,
            const FileDescriptor &socket);
  int64_t id() const;
  uint64_t countPageFaults() const;

  /// Kills it after this long, where the system allows that.
  void killAfter(int64_t nanoseconds);
  /// Kills it and its children now, and says how it ended if that can be had.
  std::optional<ExitStatus> kill();

private:
  struct State;
  std::unique_ptr<State> state;
};

// ---- The helper's side ----

/// Gives the socket, or nothing if the runtime did not start this process.
FileDescriptor becomeHelper(const char *name, int argc, char **argv);
/// It takes along any children, and waits for no thread.
[[noreturn]] void exitHelper();
/// Dies as of a bad address, but leaves no core file.
void crashHelper();

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_HELPERPROCESS_H
