// A broken rule of NNAPI is an exception that carries its ResultCode.
#ifndef NN_FORMATS_NNAPI_ERROR_H
#define NN_FORMATS_NNAPI_ERROR_H

#include "nn/NNAPI/NeuralNetworks.h"

#include <stdexcept>
#include <string>
#include <vector>

namespace nn::nnapi {

struct Error : std::runtime_error {
  Error(ResultCode code, const std::string &text)
      : runtime_error(text), code(code) {}
  ResultCode code;
};

inline std::string toText(std::string_view text) { return std::string(text); }
template <std::integral Number>
std::string toText(Number number) {
  return std::to_string(number);
}
std::string toText(double number);
/// "[1, 0, 3]"
std::string toText(const std::vector<uint32_t> &sizes);

template <typename... Parts>
[[noreturn, gnu::cold]] void fail(ResultCode code, const Parts &...parts) {
  throw Error(code, (toText(parts) + ...));
}

template <typename... Parts>
void requireData(bool holds, const Parts &...otherwise) {
  if (!holds)
    fail(ANEURALNETWORKS_BAD_DATA, otherwise...);
}

inline void requireState(bool holds, const char *otherwise) {
  if (!holds)
    fail(ANEURALNETWORKS_BAD_STATE, otherwise);
}

} // namespace nn::nnapi

#endif // NN_FORMATS_NNAPI_ERROR_H
