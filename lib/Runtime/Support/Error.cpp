#include "Error.h"

#include "Text.h"

#include <cstring>

namespace nn::runtime {

#ifdef NN_BARE_METAL
static char lastError[errorCapacity];
#else
static thread_local char lastError[errorCapacity];
#endif

nn_status fail(nn_status status, const char *format, ...) {
  char text[errorCapacity];
  va_list arguments;
  va_start(arguments, format);
  formatList(text, format, arguments);
  va_end(arguments);
  std::memcpy(lastError, text, std::strlen(text) + 1);
  return status;
}

nn_status toStatus(int32_t code) {
  return code >= NN_OK && code <= NN_FAILED ? nn_status(code) : NN_FAILED;
}

const char *describeStatus(nn_status status) {
  switch (status) {
  case NN_OK:
    return "success";
  case NN_INVALID_ARGUMENT:
    return "invalid argument";
  case NN_INVALID_STATE:
    return "invalid state";
  case NN_OUT_OF_MEMORY:
    return "out of memory";
  case NN_OUTPUT_TOO_SMALL:
    return "an output is too small";
  case NN_BAD_MODEL:
    return "bad model";
  case NN_UNSUPPORTED_CPU:
    return "unsupported CPU";
  case NN_DEVICE_UNAVAILABLE:
    return "the device is unavailable";
  case NN_DEVICE_FAILED:
    return "the device failed";
  case NN_DEVICE_LOST:
    return "the device was lost";
  case NN_DEADLINE_MISSED:
    return "the deadline passed";
  case NN_FAILED:
    break;
  }
  return "failed without giving a reason";
}

} // namespace nn::runtime

const char *nn_last_error() { return nn::runtime::lastError; }
