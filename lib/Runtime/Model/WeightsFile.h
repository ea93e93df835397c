// Weights that lie outside the model's object.
#ifndef NN_RUNTIME_MODEL_WEIGHTSFILE_H
#define NN_RUNTIME_MODEL_WEIGHTSFILE_H

#include "Runtime/Platform/Mapping.h"
#include "nn/Runtime/model_abi.h"

namespace nn::runtime {

/// Reads the file, if its size and checksum are those in the model's `header`.
/// What becomes of the file afterwards does not matter.
nn_status readWeights(const nn_model &header, const char *path,
                      Mapping &weights);

/// The same, for the file that the header names in the folder of `neighbour`.
nn_status readWeightsBeside(const nn_model &header, const char *neighbour,
                            Mapping &weights);

} // namespace nn::runtime

#endif // NN_RUNTIME_MODEL_WEIGHTSFILE_H
