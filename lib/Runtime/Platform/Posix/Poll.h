#ifndef NN_RUNTIME_PLATFORM_POSIX_POLL_H
#define NN_RUNTIME_PLATFORM_POSIX_POLL_H

#include "nn/Runtime/Platform/Clock.h"

#include <algorithm>
#include <cerrno>
#include <poll.h>

namespace nn::runtime {

#ifdef POLLRDHUP
constexpr short hangUp = POLLRDHUP;
#else
constexpr short hangUp = POLLHUP;
#endif

/// Waits for `event`, and gives those that came. None if the deadline passed.
inline short pollUntil(int descriptor, short event, int64_t deadline) {
  pollfd watch{descriptor, event, 0};
  for (;;) {
    int64_t left = std::max<int64_t>(deadline - now(), 0);
#ifdef __linux__
    timespec timeout{time_t(left / second), long(left % second)};
    int ready =
        ppoll(&watch, 1, deadline == never ? nullptr : &timeout, nullptr);
#else
    int ready = poll(&watch, 1,
                     deadline == never
                         ? -1
                         : int(std::min<int64_t>(
                               left / millisecond + (left > 0), INT32_MAX)));
#endif
    if (ready >= 0 || errno != EINTR)
      return watch.revents;
  }
}

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_POSIX_POLL_H
