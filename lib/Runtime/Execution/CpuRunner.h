#ifndef NN_RUNTIME_EXECUTION_CPURUNNER_H
#define NN_RUNTIME_EXECUTION_CPURUNNER_H

#include "Compilation.h"
#include "Profiler.h"
#include "Runtime/Device/RegionContext.h"
#include "Tensors.h"
#include "ThreadGovernor.h"

namespace nn::runtime {

/// Calls regions' CPU code, and is the context that they see.
class CpuRunner : private RegionContext {
public:
  CpuRunner(const Compilation &compilation, Tensors &tensors)
      : compilation(compilation), tensors(tensors) {}
  /// Before any other use.
  nn_status allocate();

  using RegionContext::beginRun;
  using RegionContext::hasLoopTimedOut;
  using RegionContext::setLoopTimeout;

  void setProfiler(nn_profile_callback callback, void *user);
  /// As a region's own loop asks before each pass.
  bool hasLoopExpired(int64_t &clock) { return loop_expired(this, &clock); }
  /// Runs the step's shape function, and gives memory to its outputs.
  nn_status sizeOutputs(uint32_t step);
  nn_status run(uint32_t step);
  /// Calls one of the step's functions on other tensors than the execution's,
  /// unseen by the profiler.
  nn_status runOnCopies(nn_region_fn function, uint32_t step,
                        const nn_tensor *inputs, nn_tensor *outputs);

  Profiler profiler;

private:
  struct OfStep {
    Array<const void *> constants;
    BlockPool arena;
    ThreadGovernor governor;
  };

  nn_status call(nn_region_fn function, uint32_t step);
  nn_status callOnPool(nn_region_fn function, uint32_t step);
  void endRun();

  static void loopOnPool(nn_context *context, nn_task task, void *args,
                         int64_t count);
  static void loopOnCallersThreads(nn_context *context, nn_task task,
                                   void *args, int64_t count);

  const Compilation &compilation;
  Tensors &tensors;
  Buffer scratchMemory;
  Array<OfStep> steps;
  BlockPool arenaForCopies;
  uint32_t threadsInUse = 1;
  /// As the pool sees it: at the first loop that is shared.
  bool hasBegunRun = false;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_CPURUNNER_H
