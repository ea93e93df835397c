#ifndef NN_RUN_DESTINATIONS_H
#define NN_RUN_DESTINATIONS_H

#include "Options.h"

#include <filesystem>

namespace nn::run {

std::filesystem::path outputPath(const std::filesystem::path &folder,
                                 size_t index);

/// Throws Failure if a destination is one of `sources`, a file that the options
/// say to read, or another destination.
void checkDestinations(const std::vector<std::filesystem::path> &destinations,
                       std::vector<std::filesystem::path> sources,
                       const Options &options);

/// The same, for all that a run of this model would write.
void checkDestinations(const nn_model *model,
                       std::vector<std::filesystem::path> sources,
                       const Options &options);

} // namespace nn::run

#endif // NN_RUN_DESTINATIONS_H
