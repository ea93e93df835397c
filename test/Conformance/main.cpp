// Holds a driver to the rules of nn/Runtime/driver.h, in process and isolated,
// and to the CPU's results on each op that its devices claim.

#include "Failure.h"
#include "Subject.h"
#include "Sweep.h"
#include "TemporaryFolder.h"

#include <algorithm>
#include <gtest/gtest.h>

using namespace nn;
using conformance::subjects;
namespace fs = std::filesystem;

constexpr const char *usage = "usage: nn-check-driver DEVICES.json [--driver "
                              "NAME=FILE]... [--op NAME]... "
                              "[--type TYPE]... [--no-sweep] [MODEL]...";

namespace {
struct Request {
  explicit Request(std::span<char *> arguments) {
    if (arguments.empty() || arguments[0][0] == '-')
      throw run::Failure(usage);
    caseFlags = {arguments[0]};
    for (size_t i = 1; i < arguments.size(); ++i) {
      std::string word = arguments[i];
      if (word[0] != '-') {
        models.push_back(word);
      } else if (word == "--no-sweep") {
        sweeps = false;
      } else if ((word == "--driver" || word == "--op" || word == "--type") &&
                 ++i < arguments.size()) {
        caseFlags.push_back(word + "=" + arguments[i]);
        checksRules &= word != "--op";
        if (word == "--driver")
          driverFlags.push_back(caseFlags.back());
      } else {
        throw run::Failure(usage);
      }
    }
    if (!checksRules && (!sweeps || !models.empty()))
      throw run::Failure("--op asks for the sweep alone, so it goes neither "
                         "with a model nor with --no-sweep");
  }

  run::Options getOptions(const std::string &model) const {
    std::vector<std::string> command = driverFlags;
    command.push_back(model);
    if (!model.ends_with(".so"))
      command.insert(command.end(), {"--devices", caseFlags[0], "--policy",
                                     "per-op", "--max-plans", "1"});
    return run::parseOptions(command);
  }

  std::vector<std::string> caseFlags, driverFlags, models;
  bool sweeps = true, checksRules = true;
};
} // namespace

static std::vector<std::string> listOwnModels() {
  std::vector<std::string> models;
  fs::path folder = fs::read_symlink("/proc/self/exe")
                        .replace_filename("../share/nn-mlir/driver-models");
  for (const fs::directory_entry &model : fs::directory_iterator(folder))
    models.push_back(model.path());
  std::ranges::sort(models);
  return models;
}

static void addSubjects(const Request &request,
                        std::span<const conformance::Sweep> sweeps) {
  for (const std::string &model :
       request.models.empty() ? listOwnModels() : request.models)
    if (subjects.emplace_back(request.getOptions(model))
            .model()
            .devices.empty())
      subjects.pop_back();
  for (const conformance::Sweep &sweep : sweeps)
    if (subjects.empty() && !sweep.cases.empty()) {
      run::Options options = request.getOptions(sweep.cases.front().file);
      options.compilerFlags.push_back("--use-device=" + sweep.device);
      subjects.emplace_back(options);
    }
  if (subjects.empty())
    throw run::Failure("the device takes no op of these models: name one that "
                       "it can run, or give it figures below 1");
}

static int checkDriver(const Request &request) {
  run::TemporaryFolder folder(fs::temp_directory_path());
  run::Options options = request.getOptions("cases");
  std::vector<conformance::Sweep> sweeps;
  if (request.sweeps)
    sweeps = conformance::makeSweeps(request.caseFlags, folder.path());
  for (const conformance::Sweep &sweep : sweeps)
    registerSweep(sweep, options);
  if (request.checksRules)
    addSubjects(request, sweeps);
  else if (std::ranges::all_of(sweeps,
                               [](auto &sweep) { return sweep.cases.empty(); }))
    throw run::Failure("no device takes a case of these ops" +
                       (sweeps.empty() ? "" : ": " + sweeps[0].whyEmpty));
  else
    GTEST_FLAG_SET(filter, "Sweep/*");
  return RUN_ALL_TESTS();
}

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc == 2 && argv[1] == std::string("--version"))
    return std::puts("nn-check-driver " NN_VERSION) < 0;
  int status = 1;
  try {
    status = checkDriver(Request(std::span(argv, argc).subspan(1)));
  } catch (const std::exception &error) {
    std::fprintf(stderr, "nn-check-driver: error: %s\n", error.what());
  }
  subjects.clear();
  return status;
}
