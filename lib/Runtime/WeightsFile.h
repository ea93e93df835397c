// Weights that lie outside the model's object.
#ifndef NN_RUNTIME_WEIGHTSFILE_H
#define NN_RUNTIME_WEIGHTSFILE_H

#include "nn/Runtime/model_abi.h"

#include <memory>

namespace nn::runtime {

/// Maps the file, if its size and checksum are those in the model's `header`.
nn_status mapWeights(const nn_model &header, const char *path,
                     std::shared_ptr<const void> &weights);

/// The same, for the file that the header names in the folder of `neighbour`.
nn_status mapWeightsBeside(const nn_model &header, const char *neighbour,
                           std::shared_ptr<const void> &weights);

} // namespace nn::runtime

#endif // NN_RUNTIME_WEIGHTSFILE_H
