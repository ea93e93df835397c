#include "Destinations.h"

#include "Dump.h"
#include "Failure.h"
#include "Inputs.h"

#include <algorithm>
#include <set>

namespace fs = std::filesystem;

namespace nn::run {

fs::path outputPath(const fs::path &folder, size_t index) {
  return folder / ("output_" + std::to_string(index) + ".npy");
}

void checkDestinations(const std::vector<fs::path> &destinations,
                       std::vector<fs::path> sources, const Options &options) {
  for (const auto &files : {options.expectedOutputs, options.inputs})
    std::ranges::transform(files, std::back_inserter(sources), toPath);
  for (const auto &[name, library] : options.driverLibraries)
    sources.push_back(toPath(library));
  sources.push_back(toPath(options.driverHost));

  std::set<fs::path> places;
  std::error_code absent;
  for (const fs::path &path : destinations) {
    auto refuse = [&](const char *cause) {
      return Failure("cannot write '" + path.string() + "': " + cause);
    };
    for (const fs::path &source : sources)
      if (fs::is_regular_file(source, absent) &&
          fs::equivalent(path, source, absent))
        throw refuse("it is an input");
    fs::path place = fs::weakly_canonical(fs::absolute(path), absent);
    if (!absent && !places.insert(place).second)
      throw refuse("two outputs would go there");
  }
}

void checkDestinations(const nn_model *model, std::vector<fs::path> sources,
                       const Options &options) {
  auto info = query<nn_model_info>(nn_model_describe, model);
  std::vector<fs::path> destinations;
  for (const std::string &file : {options.traceFile, options.reportFile})
    if (!file.empty())
      destinations.push_back(toPath(file));
  if (!options.outputFolder.empty())
    for (size_t i = 0; i < info.output_count; ++i)
      destinations.push_back(outputPath(toPath(options.outputFolder), i));
  if (!options.dumpFolder.empty())
    for (const std::string &name : listDumpFiles(model))
      destinations.push_back(toPath(options.dumpFolder) / toPath(name));
  for (const std::string &file : assignInputFiles(model, options.inputs))
    sources.push_back(toPath(file));
  checkDestinations(destinations, std::move(sources), options);
}

} // namespace nn::run
