#ifndef NN_RUN_MODELFILE_H
#define NN_RUN_MODELFILE_H

#include "Options.h"

#include <memory>

namespace nn::run {

using Library = std::unique_ptr<nn_library, decltype(&nn_library_close)>;

/// Opens the model, after compiling it if it is not a shared library yet.
/// `page` gets what nn-compile writes for --report.
Library openModel(const Options &options, std::string *page = nullptr);

/// The one that the options name.
const nn_model *findEntry(const Library &library, const Options &options);

} // namespace nn::run

#endif // NN_RUN_MODELFILE_H
