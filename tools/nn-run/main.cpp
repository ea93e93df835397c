#include "Calibrate.h"
#include "Compare.h"
#include "Dump.h"
#include "Failure.h"
#include "ModelFile.h"
#include "OutputFolder.h"
#include "Summary.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

using namespace nn::run;

/// Writes the trace, and returns the table, where the options ask for them.
static std::string reportProfile(const Result &result, const Options &options) {
  if (!options.profile && options.traceFile.empty())
    return "";
  double peak = measurePeak(result.threads);
  if (!options.traceFile.empty() &&
      !(std::ofstream(options.traceFile)
        << result.profile.trace(peak) << std::flush))
    throw Failure("cannot write '" + options.traceFile + "'");
  return options.profile ? result.profile.table(peak) : "";
}

static std::string runTool(const Options &options) {
  if (options.help)
    return usage;
  if (options.version)
    return "nn-run " NN_VERSION "\n";
  if (options.calibrate)
    calibrate(options);
  if (options.noResultChecks &&
      std::ranges::count(options.faults, NN_FAULT_CORRUPT, &Fault::kind) > 0)
    std::cerr << "nn-run: warning: only result checks catch the fault "
                 "'corrupt', so the outputs may be wrong\n";
  auto start = std::chrono::steady_clock::now();
  Library library = openModel(options);
  std::chrono::duration<double, std::milli> opening =
      std::chrono::steady_clock::now() - start;
  Result result = runModel(findEntry(library, options), options);
  result.firstMilliseconds += opening.count();
  examineKeptTensors(result, options);
  if (!options.outputFolder.empty())
    writeOutputs(options.outputFolder, result.outputs);
  std::string table = compareOutputs(result, options);
  table += reportProfile(result, options);
  if (!options.json)
    return textSummary(result) + table;
  std::cerr << table;
  return jsonSummary(result);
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
