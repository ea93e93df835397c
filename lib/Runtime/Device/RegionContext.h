#ifndef NN_RUNTIME_DEVICE_REGIONCONTEXT_H
#define NN_RUNTIME_DEVICE_REGIONCONTEXT_H

#include "BlockPool.h"
#include "Runtime/Support/Error.h"

#include <atomic>

namespace nn::runtime {

/// The memory, error text and loop clock that generated code sees, on the CPU
/// and on `sim`. It starts with one worker, no constants and no scratch memory.
class RegionContext : public nn_context {
public:
  RegionContext();

  void beginRun() { loopTimedOut = false; }
  /// Calls a region or a shape function, whose `allocate` draws on `arena`. A
  /// failure's text becomes the thread's.
  nn_status call(nn_region_fn function, const nn_tensor *inputs,
                 nn_tensor *outputs, BlockPool &arena);

  void setLoopTimeout(uint64_t nanoseconds) { loopTimeout = nanoseconds; }
  bool hasLoopTimedOut() const { return loopTimedOut; }

private:
  static void *allocateMemory(nn_context *context, uint64_t bytes);
  static void *reserveMemory(nn_context *context, uint64_t buffer,
                             uint64_t bytes);
  static void keepError(nn_context *context, const char *text);
  static void formatError(nn_context *context, const char *format,
                          const int64_t *values);
  static int32_t hasLoopExpired(nn_context *context, int64_t *clock);

  Array<GrowingBuffer> buffers;
  BlockPool *currentArena = nullptr;
  uint64_t loopTimeout = NN_DEFAULT_LOOP_TIMEOUT_NS;
  bool loopTimedOut = false;
  /// Tasks may allocate or fail on several threads at once.
  std::atomic<bool> isLocked = false;
  char error[errorCapacity / 2] = "";
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_REGIONCONTEXT_H
