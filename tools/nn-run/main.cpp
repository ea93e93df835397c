#include "Failure.h"
#include "ModelFile.h"
#include "OutputFolder.h"
#include "Summary.h"

#include <algorithm>
#include <iostream>

using namespace nn::run;

static std::string runTool(const Options &options) {
  if (options.help)
    return usage;
  Library library = openModel(options);
  Result result = runModel(nn_library_model(library.get()), options);
  if (!options.outputFolder.empty())
    writeOutputs(options.outputFolder, result.outputs);
  return options.json ? jsonSummary(result) : textSummary(result);
}

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  try {
    if (!(std::cout << runTool(parseOptions(arguments)) << std::flush))
      throw Failure("cannot write to standard output");
    return 0;
  } catch (const std::exception &error) {
    std::cerr << "nn-run: error: " << error.what() << '\n';
    // The options themselves may be what failed.
    if (std::ranges::count(arguments, "--json") > 0)
      std::cout << jsonError(error.what());
    return 1;
  }
}
