#include "Destinations.h"

#include "Failure.h"

#include <set>

namespace fs = std::filesystem;

namespace nn::run {

fs::path outputPath(const fs::path &folder, size_t index) {
  return folder / ("output_" + std::to_string(index) + ".npy");
}

void checkDestinations(const std::vector<fs::path> &destinations,
                       std::vector<fs::path> sources, const Options &options) {
  for (const auto &files : {options.inputs, options.expectedOutputs})
    sources.insert(sources.end(), files.begin(), files.end());
  for (const auto &[name, library] : options.driverLibraries)
    sources.emplace_back(library);
  sources.emplace_back(options.driverHost);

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
  if (!options.traceFile.empty())
    destinations.emplace_back(options.traceFile);
  if (!options.outputFolder.empty())
    for (size_t i = 0; i < info.output_count; ++i)
      destinations.push_back(outputPath(options.outputFolder, i));
  checkDestinations(destinations, std::move(sources), options);
}

} // namespace nn::run
