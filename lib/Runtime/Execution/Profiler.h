#ifndef NN_RUNTIME_EXECUTION_PROFILER_H
#define NN_RUNTIME_EXECUTION_PROFILER_H

#include "nn/Runtime/Platform/Clock.h"
#include "nn/Runtime/runtime.h"

namespace nn::runtime {

/// Cuts a run's time into events, and leaves out what the callback takes.
class Profiler {
public:
  nn_profile_callback callback = nullptr;
  void *user = nullptr;

  void beginStep(uint32_t index) {
    step = index;
    begin = callback ? now() : 0;
  }
  void endEvent(const char *kernel, const char *node, int64_t operations) {
    if (!callback)
      return;
    nn_profile_event event{sizeof event, step,  kernel, node,
                           operations,   begin, now()};
    callback(user, &event);
    begin = now();
  }
  /// A whole step, which may have run beside others.
  void addStep(uint32_t index, const char *device, int64_t start,
               int64_t end) const {
    nn_profile_event event{sizeof event, index, device, "", 0, start, end};
    if (callback)
      callback(user, &event);
  }

private:
  uint32_t step = 0;
  int64_t begin = 0;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_PROFILER_H
