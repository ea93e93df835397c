#ifndef NN_RUNTIME_CPURUNNER_H
#define NN_RUNTIME_CPURUNNER_H

#include "Compilation.h"
#include "Error.h"
#include "Tensors.h"

namespace nn::runtime {

class ThreadPool;

/// Calls regions' CPU code, and is the context that they see.
class CpuRunner : private nn_context {
public:
  CpuRunner(const Compilation &compilation, Tensors &tensors);

  /// Runs the step's shape function, and gives memory to its outputs.
  nn_status sizeOutputs(uint32_t step);
  nn_status run(uint32_t step);

private:
  nn_status call(nn_region_fn function, uint32_t step);

  static void *allocateMemory(nn_context *context, uint64_t bytes);
  static void keepError(nn_context *context, const char *text);
  static void loopAlone(nn_context *context, nn_task task, void *args,
                        int64_t count);
  static void loopOnPool(nn_context *context, nn_task task, void *args,
                         int64_t count);
  static void loopOnCallersThreads(nn_context *context, nn_task task,
                                   void *args, int64_t count);

  const Compilation &compilation;
  Tensors &tensors;
  ThreadPool *pool = nullptr;
  Buffer scratchMemory;
  std::vector<std::vector<const void *>> constantsByStep;
  std::mutex mutex; ///< Tasks may allocate or fail on several threads at once.
  char error[errorCapacity / 2] = "";
};

} // namespace nn::runtime

#endif // NN_RUNTIME_CPURUNNER_H
