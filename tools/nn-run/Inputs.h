#ifndef NN_RUN_INPUTS_H
#define NN_RUN_INPUTS_H

#include "Array.h"

namespace nn::run {

/// Reads the model's first inputs from `files`, and makes the rest at random.
/// Throws Failure.
std::vector<Array> loadInputs(const nn_model *model,
                              const std::vector<std::string> &files);

} // namespace nn::run

#endif // NN_RUN_INPUTS_H
