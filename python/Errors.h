#ifndef NN_PYTHON_ERRORS_H
#define NN_PYTHON_ERRORS_H

#include "nn/Runtime/runtime.h"

#include <nanobind/nanobind.h>

#include <cstring>
#include <stdexcept>

namespace nb = nanobind;

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct ArgumentError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Names come from the model, and need not be UTF-8.
inline nb::str decode(const char *text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text, std::strlen(text), "replace"));
}

inline void check(nn_status status) {
  if (status == NN_OK)
    return;
  nb::gil_scoped_acquire python;
  nb::str message = decode(nn_last_error());
  if (status == NN_INVALID_ARGUMENT)
    throw ArgumentError(message.c_str());
  throw Error(message.c_str());
}

template <typename Struct, typename... Arguments>
Struct ask(auto function, Arguments... arguments) {
  Struct answer{};
  answer.struct_size = sizeof answer;
  check(function(arguments..., &answer));
  return answer;
}

#endif // NN_PYTHON_ERRORS_H
