#ifndef NN_RUNTIME_PLATFORM_POSIX_RETRY_H
#define NN_RUNTIME_PLATFORM_POSIX_RETRY_H

#include <cerrno>

namespace nn::runtime {

/// Makes a system call again for as long as signals interrupt it.
template <typename Function, typename... Arguments>
auto retry(Function function, Arguments... arguments) {
  for (;;)
    if (auto result = function(arguments...); result != -1 || errno != EINTR)
      return result;
}

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_POSIX_RETRY_H
