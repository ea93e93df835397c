#include "Programs.h"

#include "nn/Runtime/Platform/Paths.h"
#include "nn/Runtime/Platform/Process.h"
#include "nn/Runtime/Platform/SharedObject.h"
#include "nn/Runtime/Platform/TemporaryFolder.h"

#include <cerrno>
#include <cstring>
#include <list>

namespace fs = std::filesystem;

namespace nn::nnapi {

using runtime::FileDescriptor;

// The loader's path may be relative, so it is resolved before any chdir.
static const fs::path prefix = [] {
  std::error_code ignored;
  return fs::canonical(runtime::pathOfObjectAt(&prefix), ignored)
      .parent_path()
      .parent_path();
}();

const fs::path &getPrefix() { return prefix; }

/// In the `bin` beside this library's folder, or else a bare name, for PATH.
static std::string findProgram(const char *name) {
  fs::path beside = prefix / "bin" / name;
  return runtime::isExecutable(beside.c_str()) ? beside.string() : name;
}

static void checkSystem(bool succeeded, std::string_view action) {
  if (!succeeded)
    fail(ANEURALNETWORKS_OP_FAILED, "cannot ", action, ": ",
         std::strerror(errno));
}

namespace {
struct Folder : runtime::TemporaryFolder {
  Folder() : TemporaryFolder(getPattern()) {
    checkSystem(!path().empty(), "make a folder like '" + getPattern() + "'");
  }

  static std::string getPattern() {
    return fs::temp_directory_path() / "nnapi-XXXXXX";
  }

  /// Returns the file's path.
  std::string add(const std::string &name, Bytes contents) const {
    std::string file = path() / name;
    auto descriptor = FileDescriptor::create(file.c_str());
    checkSystem(descriptor && descriptor.writeAt(0, contents),
                "write '" + file + "'");
    return file;
  }
  std::string add(const std::string &name, const std::string &text) const {
    return add(name, std::as_bytes(std::span(text)));
  }
};
} // namespace

static std::string describeEnd(const runtime::ExitStatus &status) {
  return status.signal ? "died of signal " + toText(status.signal) : "failed";
}

std::vector<std::byte> runCompiler(const CompilerInput &input,
                                   Deadline deadline) {
  Folder folder;
  std::string result = folder.path() / "model.so";
  std::string program = getSetting("NN_COMPILER");
  std::vector<std::string> flags{
      program.empty() ? findProgram("nn-compile") : program, "-o", result};
  flags.insert(flags.end(), input.flags.begin(), input.flags.end());
  if (!input.devices.empty())
    flags.push_back("--devices=" + folder.add("devices.json", input.devices));
  if (!input.model.empty())
    flags.push_back(folder.add("model.nnapi", input.model));

  runtime::ChildProcess compiler;
  bool hasStarted =
      compiler.start(flags, runtime::ChildProcess::Output::Captured);
  checkSystem(hasStarted, "start '" + flags[0] + "'");
  std::string messages;
  if (!compiler.readOutput(messages, deadline.time))
    Deadline::miss();
  // If the application has taken the status, the file tells.
  runtime::ExitStatus status = compiler.wait().value_or(runtime::ExitStatus());
  if (messages.ends_with('\n'))
    messages.pop_back();
  // The compiler writes its file whole or not at all.
  std::vector<std::byte> bytes;
  if (!status.isSuccess() ||
      !FileDescriptor::openToRead(result.c_str()).readAll(bytes, SIZE_MAX))
    fail(ANEURALNETWORKS_OP_FAILED, "nn-compile ", describeEnd(status),
         messages.empty() ? "" : ": ", messages);
  if (!messages.empty())
    log("nn-compile", messages.c_str());
  return bytes;
}

/// Beside the compiler that NN_COMPILER names, if there is one there.
static std::string findAskDriver() {
  fs::path compiler = getSetting("NN_COMPILER");
  fs::path beside = compiler.parent_path() / kAskDriverProgram;
  return compiler.has_parent_path() && runtime::isExecutable(beside.c_str())
             ? beside.string()
             : findProgram(kAskDriverProgram);
}

static DriverAnswer awaitAnswer(runtime::ChildProcess &child,
                                const std::string &path, Deadline deadline) {
  std::string ignored;
  bool hasEnded = child.readOutput(ignored, deadline.time);
  std::vector<std::byte> file;
  FileDescriptor::openToRead(path.c_str()).readAll(file, SIZE_MAX);
  if (auto answer = DriverAnswer::read(
          {reinterpret_cast<const char *>(file.data()), file.size()}))
    return *answer;
  return {.failure =
              std::string(kAskDriverProgram) + " " +
              (hasEnded
                   ? describeEnd(child.wait().value_or(runtime::ExitStatus()))
                   : "gave no answer in time")};
}

std::vector<DriverAnswer>
askDrivers(std::span<const DriverQuestion> questions) {
  if (questions.empty())
    return {};
  Folder folder;
  std::string program = findAskDriver();
  auto answerPath = [&](size_t index) {
    return folder.path() / ("answer" + toText(index));
  };
  std::list<runtime::ChildProcess> children;
  for (const DriverQuestion &question : questions) {
    size_t index = children.size();
    runtime::Command command{
        program, folder.add("question" + toText(index), question.write()),
        answerPath(index)};
    bool hasStarted = children.emplace_back().start(
        command, runtime::ChildProcess::Output::Captured);
    checkSystem(hasStarted, "start '" + program + "'");
  }
  // The program keeps its own deadline, unless the driver has stopped it.
  Deadline deadline((questions.front().getSeconds() + 5) * runtime::second);
  std::vector<DriverAnswer> answers;
  for (runtime::ChildProcess &child : children)
    answers.push_back(awaitAnswer(child, answerPath(answers.size()), deadline));
  return answers;
}

} // namespace nn::nnapi
