// Runs nn-compile as a child, so that LLVM never enters the caller's process.
#ifndef NN_LIB_NNAPI_COMPILER_H
#define NN_LIB_NNAPI_COMPILER_H

#include "Api.h"

namespace nn::nnapi {

/// What nn-compile writes for `model`, an .nnapi file or empty. Any failure is
/// OP_FAILED, with what it printed.
std::vector<std::byte> runCompiler(Bytes model, std::vector<std::string> flags,
                                   Deadline deadline = Deadline());

} // namespace nn::nnapi

#endif // NN_LIB_NNAPI_COMPILER_H
