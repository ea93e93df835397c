#include "Compiler.h"

#include "Runtime/FileDescriptor.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

namespace fs = std::filesystem;

namespace nn::nnapi {

using runtime::FileDescriptor;

// The loader's path may be relative, so it is resolved before any chdir.
static const fs::path programFolder = [] {
  Dl_info library{};
  dladdr(&programFolder, &library);
  std::error_code ignored;
  return fs::canonical(library.dli_fname, ignored).parent_path() / "../bin";
}();

/// In the `bin` beside this library's folder, or else a bare name, for PATH.
static std::string findProgram(const char *name) {
  fs::path beside = programFolder / name;
  return access(beside.c_str(), X_OK) == 0 ? beside.string() : name;
}

static void checkSystem(bool succeeded, std::string_view action) {
  if (!succeeded)
    fail(ANEURALNETWORKS_OP_FAILED, "cannot ", action, ": ",
         std::strerror(errno));
}

namespace {
struct WorkFolder {
  WorkFolder() {
    checkSystem(mkdtemp(path.data()), "make a folder like '" + path + "'");
  }
  ~WorkFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path = fs::temp_directory_path() / "nnapi-XXXXXX";
};

/// A program whose output comes through a pipe. It does not outlive this.
class Child {
public:
  explicit Child(std::vector<std::string> command) {
    int ends[2];
    checkSystem(pipe2(ends, O_CLOEXEC) == 0, "make a pipe");
    output = FileDescriptor(ends[0]);
    FileDescriptor theirs(ends[1]);
    std::vector<char *> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(),
                           [](std::string &word) { return word.data(); });
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&actions, theirs.get(), stream);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    int error = posix_spawnp(&pid, arguments[0], &actions, nullptr,
                             arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    checkSystem(error == 0, "start '" + command[0] + "'");
  }
  ~Child() {
    // Once the application has reaped it, the pid may be another process's.
    if (pid > 0 && waitpid(pid, nullptr, WNOHANG) == 0) {
      kill(pid, SIGKILL);
      wait();
    }
  }

  std::string readToEnd(Deadline deadline) {
    std::string text;
    while (true) {
      uint64_t left = deadline.getNanosecondsLeft();
      timespec limit{time_t(left / std::nano::den),
                     long(left % std::nano::den)};
      pollfd request{output.get(), POLLIN, 0};
      if (ppoll(&request, 1, left ? &limit : nullptr, nullptr) <= 0)
        continue;
      char part[4096];
      ssize_t length =
          TEMP_FAILURE_RETRY(read(output.get(), part, sizeof part));
      if (length <= 0)
        return text;
      text.append(part, length);
    }
  }

  /// The wait status, which is 0 if the application has taken it.
  int wait() {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    pid = 0;
    return status;
  }

private:
  FileDescriptor output;
  pid_t pid = 0;
};
} // namespace

std::vector<std::byte> runCompiler(Bytes model, std::vector<std::string> flags,
                                   Deadline deadline) {
  WorkFolder folder;
  std::string input = folder.path + "/model.nnapi";
  std::string result = folder.path + "/model.so";
  std::string program = getSetting("NN_COMPILER");
  flags.insert(
      flags.begin(),
      {program.empty() ? findProgram("nn-compile") : program, "-o", result});
  if (!model.empty()) {
    FileDescriptor file(
        open(input.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    checkSystem(file && file.writeAt(0, model), "write '" + input + "'");
    flags.push_back(input);
  }

  Child compiler(std::move(flags));
  std::string messages = compiler.readToEnd(deadline);
  int status = compiler.wait();
  // The compiler writes its file whole or not at all.
  std::vector<std::byte> bytes;
  if (status == 0 && FileDescriptor(open(result.c_str(), O_RDONLY | O_CLOEXEC))
                         .readAll(bytes, SIZE_MAX))
    return bytes;
  if (messages.ends_with('\n'))
    messages.pop_back();
  fail(ANEURALNETWORKS_OP_FAILED, "nn-compile ",
       WIFSIGNALED(status) ? "died of signal " + toText(WTERMSIG(status))
                           : "failed",
       messages.empty() ? "" : ": ", messages);
}

} // namespace nn::nnapi
