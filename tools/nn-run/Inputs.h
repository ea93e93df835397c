#ifndef NN_RUN_INPUTS_H
#define NN_RUN_INPUTS_H

#include "Array.h"

namespace nn::run {

/// Reads the inputs that have files, and makes the rest at random.
/// Throws Failure.
std::vector<Array> loadInputs(const nn_model *model,
                              const std::vector<std::string> &arguments);

/// For each input, its file among the values of --input, or else an empty text.
std::vector<std::string>
assignInputFiles(const nn_model *model,
                 const std::vector<std::string> &arguments);

} // namespace nn::run

#endif // NN_RUN_INPUTS_H
