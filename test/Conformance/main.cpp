// Holds a driver to the rules of nn/Runtime/driver.h, in process and isolated.

#include "Failure.h"
#include "Subject.h"

#include <algorithm>
#include <filesystem>
#include <gtest/gtest.h>

using namespace nn;
using conformance::subjects;

constexpr const char *usage =
    "usage: nn-check-driver DEVICES.json [--driver NAME=FILE] [MODEL]...";

static void addSubjects(std::span<char *> arguments) {
  if (arguments.empty() || arguments[0][0] == '-')
    throw run::Failure(usage);
  std::vector<std::string> flags, models;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (arguments[i][0] != '-')
      models.emplace_back(arguments[i]);
    else if (arguments[i] == std::string("--driver") && ++i < arguments.size())
      flags.insert(flags.end(), {"--driver", arguments[i]});
    else
      throw run::Failure(usage);
  }
  if (models.empty()) {
    namespace fs = std::filesystem;
    fs::path folder = fs::read_symlink("/proc/self/exe")
                          .replace_filename("../share/nn-mlir/driver-models");
    for (const fs::directory_entry &model : fs::directory_iterator(folder))
      models.push_back(model.path());
    std::ranges::sort(models);
  }

  for (const std::string &model : models) {
    std::vector<std::string> command = flags;
    command.push_back(model);
    if (!model.ends_with(".so"))
      command.insert(command.end(),
                     {"--devices", arguments[0], "--policy", "per-op"});
    if (!subjects.emplace_back(run::parseOptions(command))
             .reference()
             .usesAnyDevice())
      subjects.pop_back();
  }
  if (subjects.empty())
    throw run::Failure("the device takes no op of these models: name one that "
                       "it can run, or give it figures below 1");
}

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc == 2 && argv[1] == std::string("--version"))
    return std::puts("nn-check-driver " NN_VERSION) < 0;
  int status = 1;
  try {
    addSubjects(std::span(argv, argc).subspan(1));
    status = RUN_ALL_TESTS();
  } catch (const std::exception &error) {
    std::fprintf(stderr, "nn-check-driver: error: %s\n", error.what());
  }
  subjects.clear();
  return status;
}
