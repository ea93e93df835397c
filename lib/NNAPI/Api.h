// What every entry point of the library needs.
#ifndef NN_LIB_NNAPI_API_H
#define NN_LIB_NNAPI_API_H

#include "nn/Formats/NNAPI/Checks.h"

#include "nn/NNAPI/hooks.h"
#include "nn/Runtime/Platform/Clock.h"

namespace nn::nnapi {

/// NNAPI has no error texts, so they go to standard error as to Android's log.
void log(const char *subject, const char *text);

/// Logs the exception that is being handled, and gives its code.
ResultCode reportException(const char *function);

/// Gives what `body` returns or throws as a result code.
template <typename Body>
ResultCode enter(const char *function, Body body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>)
      return body(), ANEURALNETWORKS_NO_ERROR;
    else
      return body();
  } catch (const std::exception &) {
    return reportException(function);
  }
}

template <typename... Pointers>
void requireGiven(Pointers... pointers) {
  if (!(pointers && ...))
    fail(ANEURALNETWORKS_UNEXPECTED_NULL, "a pointer that it needs is null");
}

/// Null is an empty list.
template <typename T>
std::vector<T> copyList(const T *first, size_t count) {
  requireGiven(first || count == 0);
  return {first, first + count};
}

/// Makes `*result` null, and then what `make` returns unless it throws.
template <typename T, typename Make>
ResultCode create(const char *function, T **result, Make make) {
  return enter(function, [&] {
    requireGiven(result);
    *result = nullptr;
    *result = make();
  });
}

/// Throws the runtime's error, unless `status` is NN_OK.
void check(nn_status status);

template <typename T, void (*release)(T *)>
using Owned =
    std::unique_ptr<T, std::integral_constant<decltype(release), release>>;

/// What one of the runtime's functions makes through its last argument.
template <typename Handle, typename Function, typename... Arguments>
Handle acquire(Function function, Arguments... arguments) {
  typename Handle::pointer handle = nullptr;
  check(function(arguments..., &handle));
  return Handle(handle);
}

class Deadline {
public:
  /// Zero is no limit.
  explicit Deadline(uint64_t nanoseconds = 0)
      : time(runtime::deadlineAfter(nanoseconds)) {}
  Deadline(Deadline first, Deadline second)
      : time(std::min(first.time, second.time)) {}

  bool hasPassed() const { return runtime::hasPassed(time); }
  /// Zero for no limit. It throws once no time is left.
  uint64_t getNanosecondsLeft() const;
  [[noreturn]] static void miss();

  int64_t time;
};

void count(nn_nnapi_counter counter, uint64_t amount = 1);

/// An environment variable, or empty.
std::string getSetting(const char *name);

/// The number that `text` spells. Empty text gives 0, and so does any other,
/// after a message that names `subject`.
uint32_t parseCount(const char *subject, const std::string &text);

} // namespace nn::nnapi

#endif // NN_LIB_NNAPI_API_H
