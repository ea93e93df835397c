// This process and its children. A function that fails leaves the reason in
// errno.

#ifndef NN_RUNTIME_PLATFORM_PROCESS_H
#define NN_RUNTIME_PLATFORM_PROCESS_H

#include "nn/Runtime/Platform/FileDescriptor.h"

namespace nn::runtime {

/// A program, which is searched for if its name is bare, and its arguments.
using Command = std::vector<std::string>;

/// Those of `main` after the program's name, in UTF-8.
Command getArguments(int argc, char **argv);

struct ExitStatus {
  bool isSuccess() const { return code == 0 && signal == 0; }
  /// Such as "SEGV", or null.
  const char *signalName() const;
  /// Such as "Segmentation fault".
  const char *signalDescription() const;

  int code = 0;
  int signal = 0; ///< Zero unless one ended the process.
};

/// An ordinary child. It does not outlive this object.
class ChildProcess {
public:
  enum class Output {
    Inherited,
    ToStandardError,
    /// Both streams go to `readOutput`, and it inherits only standard input.
    Captured
  };

  ChildProcess() = default;
  ~ChildProcess();
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;

  bool start(Command command, Output output);
  /// Appends to `text` until the output ends. False if the deadline came first.
  bool readOutput(std::string &text, int64_t deadline) const;
  /// Nothing if the application has taken the status.
  std::optional<ExitStatus> wait();

private:
  FileDescriptor captured;
  int64_t id = 0;
};

/// Makes this process run another program. It returns only if it cannot.
void replaceProcess(Command command);

/// Null if the variable is not set, or the process has more rights than its
/// user.
const char *getTrustedEnvironment(const char *name);

/// The most memory that this program has held.
uint64_t peakResidentBytes();

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_PROCESS_H
