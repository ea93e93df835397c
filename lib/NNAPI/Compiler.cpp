#include "Compiler.h"

#include "nn/Runtime/Platform/Paths.h"
#include "nn/Runtime/Platform/Process.h"
#include "nn/Runtime/Platform/SharedObject.h"
#include "nn/Runtime/Platform/TemporaryFolder.h"

#include <cerrno>
#include <cstring>

namespace fs = std::filesystem;

namespace nn::nnapi {

using runtime::FileDescriptor;

// The loader's path may be relative, so it is resolved before any chdir.
static const fs::path programFolder = [] {
  std::error_code ignored;
  return fs::canonical(runtime::pathOfObjectAt(&programFolder), ignored)
             .parent_path() /
         "../bin";
}();

/// In the `bin` beside this library's folder, or else a bare name, for PATH.
static std::string findProgram(const char *name) {
  fs::path beside = programFolder / name;
  return runtime::isExecutable(beside.c_str()) ? beside.string() : name;
}

static void checkSystem(bool succeeded, std::string_view action) {
  if (!succeeded)
    fail(ANEURALNETWORKS_OP_FAILED, "cannot ", action, ": ",
         std::strerror(errno));
}

std::vector<std::byte> runCompiler(Bytes model, std::vector<std::string> flags,
                                   Deadline deadline) {
  std::string pattern = fs::temp_directory_path() / "nnapi-XXXXXX";
  runtime::TemporaryFolder folder(pattern);
  checkSystem(!folder.path().empty(), "make a folder like '" + pattern + "'");
  std::string input = folder.path() / "model.nnapi";
  std::string result = folder.path() / "model.so";
  std::string program = getSetting("NN_COMPILER");
  flags.insert(
      flags.begin(),
      {program.empty() ? findProgram("nn-compile") : program, "-o", result});
  if (!model.empty()) {
    auto file = FileDescriptor::create(input.c_str());
    checkSystem(file && file.writeAt(0, model), "write '" + input + "'");
    flags.push_back(input);
  }

  runtime::ChildProcess compiler;
  bool hasStarted =
      compiler.start(flags, runtime::ChildProcess::Output::Captured);
  checkSystem(hasStarted, "start '" + flags[0] + "'");
  std::string messages;
  if (!compiler.readOutput(messages, deadline.time))
    Deadline::miss();
  // If the application has taken the status, the file tells.
  runtime::ExitStatus status = compiler.wait().value_or(runtime::ExitStatus());
  // The compiler writes its file whole or not at all.
  std::vector<std::byte> bytes;
  if (status.isSuccess() &&
      FileDescriptor::openToRead(result.c_str()).readAll(bytes, SIZE_MAX))
    return bytes;
  if (messages.ends_with('\n'))
    messages.pop_back();
  fail(ANEURALNETWORKS_OP_FAILED, "nn-compile ",
       status.signal ? "died of signal " + toText(status.signal) : "failed",
       messages.empty() ? "" : ": ", messages);
}

} // namespace nn::nnapi
