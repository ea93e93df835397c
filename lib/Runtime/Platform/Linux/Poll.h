#ifndef NN_RUNTIME_PLATFORM_LINUX_POLL_H
#define NN_RUNTIME_PLATFORM_LINUX_POLL_H

#include "nn/Runtime/Platform/Clock.h"

#include <algorithm>
#include <cerrno>
#include <poll.h>

namespace nn::runtime {

/// Waits for `event`, and gives those that came. None if the deadline passed.
inline short pollUntil(int descriptor, short event, int64_t deadline) {
  pollfd watch{descriptor, event, 0};
  for (;;) {
    int64_t left = std::max<int64_t>(deadline - now(), 0);
    timespec timeout{time_t(left / second), long(left % second)};
    if (ppoll(&watch, 1, deadline == never ? nullptr : &timeout, nullptr) >=
            0 ||
        errno != EINTR)
      return watch.revents;
  }
}

} // namespace nn::runtime

#endif // NN_RUNTIME_PLATFORM_LINUX_POLL_H
