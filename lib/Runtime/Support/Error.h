#ifndef NN_RUNTIME_SUPPORT_ERROR_H
#define NN_RUNTIME_SUPPORT_ERROR_H

#include "System.h"
#include "nn/Runtime/runtime.h"

#include <cinttypes>
#include <exception>

namespace nn::runtime {

constexpr size_t errorCapacity = isBareMetal ? 256 : 1024;

/// Sets the thread's error text, which may itself be one of the arguments, and
/// returns `status`. Allocates nothing.
[[gnu::cold, gnu::format(printf, 2, 3)]] nn_status
fail(nn_status status, const char *format, ...);

/// Puts `action` before the thread's error text if `status` is a failure, and
/// returns `status`.
inline nn_status explain(const char *action, nn_status status) {
  return status == NN_OK ? NN_OK
                         : fail(status, "%s: %s", action, nn_last_error());
}

/// The status for a code from a region or a driver, which may be any number.
nn_status toStatus(int32_t code);

const char *describeStatus(nn_status status);

/// For the exception that is being handled.
[[gnu::cold]] nn_status failWithException();

/// Keeps exceptions from reaching C and the core, which is built without them.
template <typename Body>
nn_status guarded(Body body) {
#ifdef __cpp_exceptions
  try {
    return body();
  } catch (...) {
    return failWithException();
  }
#else
  return body();
#endif
}

} // namespace nn::runtime

#define NN_TRY(expression)                                                     \
  do {                                                                         \
    if (nn_status triedStatus = (expression); triedStatus != NN_OK)            \
      return triedStatus;                                                      \
  } while (false)

#endif // NN_RUNTIME_SUPPORT_ERROR_H
