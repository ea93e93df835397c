#ifndef NN_TOOLS_NN_RUN_DUMP_H
#define NN_TOOLS_NN_RUN_DUMP_H

#include "Run.h"

namespace nn::run {

/// Takes the outputs that --keep-tensors added out of `result`. As the options
/// ask, it writes them, and throws Failure at the first that is not finite.
void examineKeptTensors(Result &result, const Options &options);

/// The names of the files that --dump-dir gets: one for each tensor, and the
/// index.
std::vector<std::string> listDumpFiles(const nn_model *model);

} // namespace nn::run

#endif // NN_TOOLS_NN_RUN_DUMP_H
