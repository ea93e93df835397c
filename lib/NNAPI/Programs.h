// The programs that the library starts, so that neither LLVM nor a driver that
// has yet to prove itself enters the caller's process.
#ifndef NN_LIB_NNAPI_PROGRAMS_H
#define NN_LIB_NNAPI_PROGRAMS_H

#include "Api.h"
#include "nn/Formats/Driver/Question.h"

#include <filesystem>

namespace nn::nnapi {

/// The folder that holds this library's `lib`, and so the programs' `bin`.
const std::filesystem::path &getPrefix();

struct CompilerInput {
  /// An .nnapi file, or empty.
  Bytes model = {};
  /// The text of a device file, or empty.
  std::string devices = {};
  std::vector<std::string> flags;
};

/// What nn-compile writes. Any failure is OP_FAILED, with what it printed.
std::vector<std::byte> runCompiler(const CompilerInput &input,
                                   Deadline deadline = Deadline());

/// All at once, each in an nn-ask-driver of its own.
std::vector<DriverAnswer> askDrivers(std::span<const DriverQuestion> questions);

} // namespace nn::nnapi

#endif // NN_LIB_NNAPI_PROGRAMS_H
