#ifndef NN_RUN_FAILURE_H
#define NN_RUN_FAILURE_H

#include "nn/Runtime/runtime.h"

#include "nn/Runtime/Platform/Utf8Path.h"
#include <stdexcept>
#include <string>

namespace nn::run {

using runtime::toPath;

/// Ends the tool with this message and exit status 1.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check(nn_status status) {
  if (status != NN_OK)
    throw Failure(nn_last_error());
}

/// Calls one of the runtime's functions that fill in a struct.
template <typename Struct, typename Function, typename... Arguments>
Struct query(Function function, Arguments... arguments) {
  Struct result{};
  result.struct_size = sizeof result;
  check(function(arguments..., &result));
  return result;
}

} // namespace nn::run

#endif // NN_RUN_FAILURE_H
