#include "Calibrate.h"

#include "Destinations.h"
#include "Failure.h"
#include "nn/Runtime/Platform/Paths.h"
#include "nn/Runtime/Platform/Process.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace fs = std::filesystem;

void nn::run::calibrate(const Options &options) {
  runtime::Command command{fs::canonical(toPath(runtime::ownProgramPath()))
                               .replace_filename("nn-calibrate")
                               .string()};
  if (!options.model.empty()) {
    if (!options.model.ends_with(".json"))
      throw Failure("--calibrate takes no model, but the .json file to write, "
                    "not '" +
                    options.model + "'");
    checkDestinations({toPath(options.model)}, {}, options);
    command.push_back("-o=" + options.model);
  }
  for (const std::string &flag : options.compilerFlags) {
    if (!flag.starts_with("--devices="))
      throw Failure(flag + " does not go with --calibrate");
    command.push_back(flag);
  }
  auto pass = [&](bool isGiven, const std::string &option) {
    if (isGiven)
      command.push_back("--run-option=" + option);
  };
  pass(options.threads, "--threads=" + std::to_string(options.threads));
  // Few runs are timed, and a steady run is not checked.
  pass(true, "--no-result-checks");
  pass(options.inProcess, "--in-process");
  pass(options.burst, "--burst");
  pass(!options.driverHost.empty(), "--driver-host=" + options.driverHost);
  for (auto [name, library] : options.driverLibraries)
    pass(true, "--driver=" + name.append("=").append(library));

  runtime::replaceProcess(command);
  throw Failure("cannot run '" + command[0] + "': " + std::strerror(errno));
}
