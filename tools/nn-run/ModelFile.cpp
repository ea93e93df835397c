#include "ModelFile.h"

#include "Destinations.h"
#include "TemporaryFolder.h"
#include "nn/Runtime/Platform/Paths.h"
#include "nn/Runtime/Platform/Process.h"
#include "nn/Runtime/Platform/SharedObject.h"

#include <algorithm>
#include <fstream>

namespace fs = std::filesystem;

namespace nn::run {

static bool isCompiled(const fs::path &path) {
  // The name counts too, so that a damaged library is reported as one.
  if (isLibraryName(path.string()))
    return true;
  std::vector<char> start(runtime::sharedObjectHeaderBytes);
  if (std::error_code ignored; fs::is_regular_file(path, ignored))
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return runtime::hasSharedObjectMagic(std::as_bytes(std::span(start)));
}

static Library openLibrary(const fs::path &path) {
  nn_library *library = nullptr;
  check(nn_library_open(path.string().c_str(), &library));
  return {library, nn_library_close};
}

static runtime::ExitStatus runProgram(const runtime::Command &command,
                                      bool outputToStderr) {
  using Output = runtime::ChildProcess::Output;
  runtime::ChildProcess child;
  if (child.start(command,
                  outputToStderr ? Output::ToStandardError : Output::Inherited))
    if (std::optional<runtime::ExitStatus> status = child.wait())
      return *status;
  throw Failure("cannot run '" + command[0] + "': " + std::strerror(errno));
}

/// Returns the files that the compiler read.
static std::vector<fs::path> compile(const Options &options,
                                     const fs::path &library) {
  std::string list = library.string() + ".inputs";
  runtime::Command command = {fs::canonical(toPath(runtime::ownProgramPath()))
                                  .replace_filename("nn-compile")
                                  .string(),
                              options.model, "-o", library.string(),
                              "--list-inputs=" + list};
  command.insert(command.end(), options.compilerFlags.begin(),
                 options.compilerFlags.end());
  if (!options.reportFile.empty())
    command.push_back("--report=" + library.string() + ".html");
  if (options.needsTensors())
    command.emplace_back("--keep-tensors");
  for (auto [name, path] : options.driverLibraries)
    command.push_back("--driver=" + name.append("=").append(path));
  if (std::ranges::none_of(options.compilerFlags, [](const std::string &flag) {
        return flag.starts_with("--cpu=");
      }))
    command.emplace_back("--cpu=native");

  runtime::ExitStatus status = runProgram(command, options.json);
  if (status.isSuccess()) {
    std::vector<fs::path> sources;
    std::ifstream paths(list);
    for (std::string path; std::getline(paths, path, '\0');)
      sources.emplace_back(path);
    return sources;
  }
  std::string message = "cannot compile '" + options.model + "'";
  if (status.signal)
    message += std::string(": nn-compile died: ") + status.signalDescription();
  throw Failure(message);
}

const nn_model *findEntry(const Library &library, const Options &options) {
  const nn_model *model = nn_library_model(library.get());
  if (!options.entry.empty())
    check(nn_model_find_entry(model, options.entry.c_str(), &model));
  return model;
}

Library openModel(const Options &options, std::string *page) {
  if (!isCompiled(toPath(options.model))) {
    // A loaded library no longer needs its file.
    TemporaryFolder folder(fs::temp_directory_path());
    std::vector<fs::path> sources =
        compile(options, folder.path() / "model.so");
    Library library = openLibrary(folder.path() / "model.so");
    checkDestinations(findEntry(library, options), sources, options);
    if (std::ifstream file(folder.path() / "model.so.html"); file && page)
      page->assign(std::istreambuf_iterator(file), {});
    return library;
  }
  if (!options.reportFile.empty())
    throw Failure("--report needs the source model, since '" + options.model +
                  "' no longer has its graph");
  if (!options.compilerFlags.empty())
    throw Failure("'" + options.model + "' is compiled already, so " +
                  options.compilerFlags[0] +
                  " comes too late: give it to "
                  "nn-compile, or run the source model");
  Library library = openLibrary(toPath(options.model));
  const nn_model *model = findEntry(library, options);
  fs::path weights =
      fs::weakly_canonical(toPath(options.model))
          .replace_filename(toPath(
              query<nn_model_info>(nn_model_describe, model).weights_file));
  checkDestinations(model, {toPath(options.model), weights}, options);
  return library;
}

} // namespace nn::run
