#include "Calibrate.h"
#include "Compare.h"
#include "Dump.h"
#include "Failure.h"
#include "ModelFile.h"
#include "OutputFolder.h"
#include "Summary.h"
#include "nn/Formats/ReportPage.h"
#include "nn/Runtime/Platform/Process.h"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>

using namespace nn::run;

static void write(const std::string &path, const std::string &text) {
  if (!(std::ofstream(toPath(path)) << text << std::flush))
    throw Failure("cannot write '" + path + "'");
}

/// Writes the trace and the page, and returns the table, where the options ask
/// for them.
static std::string reportProfile(const nn_model *model, const Result &result,
                                 const Options &options,
                                 const std::string &page) {
  if (!options.needsProfile())
    return "";
  double peak = measurePeak(result.threads);
  if (!options.traceFile.empty())
    write(options.traceFile, result.profile.trace(peak));
  if (!options.reportFile.empty())
    write(
        options.reportFile,
        page +
            nn::makeReportCall(
                "showRun",
                R"({"entry": )" +
                    jsonString(
                        query<nn_model_info>(nn_model_describe, model).entry) +
                    R"(, "peak": )" + std::to_string(peak) +
                    R"(, "summary": )" + jsonSummary(result) +
                    R"(, "trace": )" + result.profile.trace(peak) +
                    R"(, "kernels": )" + result.profile.jsonTable() + "}"));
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
  std::string page;
  Library library = openModel(options, &page);
  std::chrono::duration<double, std::milli> opening =
      std::chrono::steady_clock::now() - start;
  const nn_model *model = findEntry(library, options);
  Result result = runModel(model, options);
  result.firstMilliseconds += opening.count();
  examineKeptTensors(result, options);
  if (!options.outputFolder.empty())
    writeOutputs(options.outputFolder, result.outputs);
  std::string table = compareOutputs(result, options);
  table += reportProfile(model, result, options, page);
  if (!options.json)
    return textSummary(result) + table;
  std::cerr << table;
  return jsonSummary(result);
}

int main(int argc, char **argv) {
  std::vector<std::string> arguments = nn::runtime::getArguments(argc, argv);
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
