#include "ModelFile.h"

#include "Destinations.h"
#include "TemporaryFolder.h"

#include <algorithm>
#include <elf.h>
#include <fstream>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace nn::run {

static bool isCompiled(const fs::path &path) {
  // The name counts too, so that a damaged library is reported as one.
  if (path.extension() == ".so")
    return true;
  char magic[SELFMAG] = {};
  if (std::error_code ignored; fs::is_regular_file(path, ignored))
    std::ifstream(path, std::ios::binary).read(magic, SELFMAG);
  return std::memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static Library openLibrary(const fs::path &path) {
  nn_library *library = nullptr;
  check(nn_library_open(path.c_str(), &library));
  return {library, nn_library_close};
}

/// Returns the wait status.
static int runProgram(std::vector<std::string> command, bool outputToStderr) {
  std::vector<char *> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i)
    arguments[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (outputToStderr)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  int error = posix_spawn(&child, command[0].c_str(), &actions, nullptr,
                          arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error || waitpid(child, &status, 0) != child)
    throw Failure("cannot run '" + command[0] +
                  "': " + std::strerror(error ? error : errno));
  return status;
}

/// Returns the files that the compiler read.
static std::vector<fs::path> compile(const Options &options,
                                     const fs::path &library) {
  std::string list = library.string() + ".inputs";
  std::vector<std::string> command = {
      fs::read_symlink("/proc/self/exe").replace_filename("nn-compile"),
      options.model, "-o", library, "--list-inputs=" + list};
  command.insert(command.end(), options.compilerFlags.begin(),
                 options.compilerFlags.end());
  if (std::ranges::none_of(options.compilerFlags, [](const std::string &flag) {
        return flag.starts_with("--cpu=");
      }))
    command.emplace_back("--cpu=native");

  int status = runProgram(command, options.json);
  if (status == 0) {
    std::vector<fs::path> sources;
    std::ifstream paths(list);
    for (std::string path; std::getline(paths, path, '\0');)
      sources.emplace_back(path);
    return sources;
  }
  std::string message = "cannot compile '" + options.model + "'";
  if (WIFSIGNALED(status))
    message += std::string(": nn-compile died: ") + strsignal(WTERMSIG(status));
  throw Failure(message);
}

Library openModel(const Options &options) {
  if (!isCompiled(options.model)) {
    // A loaded library no longer needs its file.
    TemporaryFolder folder(fs::temp_directory_path());
    std::vector<fs::path> sources =
        compile(options, folder.path() / "model.so");
    Library library = openLibrary(folder.path() / "model.so");
    checkDestinations(nn_library_model(library.get()), sources, options);
    return library;
  }
  if (!options.compilerFlags.empty())
    throw Failure("'" + options.model + "' is compiled already, so " +
                  options.compilerFlags[0] +
                  " comes too late: give it to "
                  "nn-compile, or run the source model");
  Library library = openLibrary(options.model);
  const nn_model *model = nn_library_model(library.get());
  fs::path weights =
      fs::weakly_canonical(options.model)
          .replace_filename(
              query<nn_model_info>(nn_model_describe, model).weights_file);
  checkDestinations(model, {options.model, weights}, options);
  return library;
}

} // namespace nn::run
