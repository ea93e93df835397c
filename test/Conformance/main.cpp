// Holds a driver to the rules of nn/Runtime/driver.h, in process and isolated.

#include "Failure.h"
#include "Subject.h"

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
  if (models.empty())
    for (const char *name : {"mobile_float32", "mobile_int8",
                             "segmenter_float32", "encoder_float32"})
      models.push_back(NN_MODELS + std::string(name) + ".tflite");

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
