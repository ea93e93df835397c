#include "CpuRunner.h"

#include "Runtime/Platform/FloatMode.h"
#include "ThreadPool.h"

#include "nn/Runtime/Platform/Clock.h"
#include <utility>

namespace nn::runtime {

nn_status CpuRunner::allocate() {
  NN_TRY(steps.create(compilation.model().steps.size()));
  uint64_t scratchBytes = 0;
  for (uint32_t step = 0; step < steps.size(); ++step) {
    const Region &region = compilation.region(step);
    scratchBytes = std::max(scratchBytes, region.scratch_bytes);
    NN_TRY(steps[step].constants.create(region.constantList.size()));
    for (size_t i = 0; i < region.constantList.size(); ++i)
      steps[step].constants[i] =
          compilation.model().address(region.constantList[i]);
  }
  NN_TRY(scratchMemory.allocate(scratchBytes));

  threadsInUse = worker_count = compilation.threads().count;
  scratch = scratchMemory.data();
  if (compilation.threads().parallelFor)
    parallel_for = loopOnCallersThreads;
  else if (hasOperatingSystem && compilation.pool())
    parallel_for = loopOnPool;
  return NN_OK;
}

void CpuRunner::setProfiler(nn_profile_callback callback, void *user) {
  profiler.callback = callback;
  profiler.user = user;
  kernel_done = nullptr;
  if (callback)
    kernel_done = [](nn_context *context, const char *kernel, const char *node,
                     int64_t operations) {
      static_cast<CpuRunner *>(context)->profiler.endEvent(kernel, node,
                                                           operations);
    };
}

nn_status CpuRunner::call(nn_region_fn function, uint32_t step) {
  constants = steps[step].constants.data();
  steps[step].arena.reset();
  return RegionContext::call(function, tensors.inputsOf(step),
                             tensors.outputsOf(step), steps[step].arena);
}

void CpuRunner::endRun() {
  if (std::exchange(hasBegunRun, false))
    compilation.pool()->endRun();
}

nn_status CpuRunner::callOnPool(nn_region_fn function, uint32_t step) {
  uint64_t inputBytes = 0;
  for (uint32_t slot : compilation.model().steps[step].inputSlots())
    inputBytes += tensors.bytes(slot);
  ThreadGovernor &governor = steps[step].governor;
  bool shares = governor.sharesWork(inputBytes);
  int64_t start = governor.isTiming() ? now() : 0;
  threadsInUse = shares ? worker_count : 1;
  nn_status status = call(function, step);
  threadsInUse = worker_count;
  if (shares && !hasBegunRun && governor.isTiming())
    governor.skipTrial();
  endRun();
  if (governor.isTiming())
    governor.record(now() - start);
  return status;
}

nn_status CpuRunner::sizeOutputs(uint32_t step) {
  NN_TRY(call(compilation.region(step).infer_shapes, step));
  return tensors.placeSizedOutputs(step);
}

nn_status CpuRunner::run(uint32_t step) {
  const Region &region = compilation.region(step);
  NN_TRY(hasOperatingSystem && compilation.pool() ? callOnPool(region.run, step)
                                                  : call(region.run, step));
  return region.infer_shapes ? tensors.adoptOutputs(step) : NN_OK;
}

nn_status CpuRunner::runOnCopies(nn_region_fn function, uint32_t step,
                                 const nn_tensor *inputs, nn_tensor *outputs) {
  constants = steps[step].constants.data();
  arenaForCopies.reset();
  auto profiling = std::exchange(kernel_done, nullptr);
  nn_status status =
      RegionContext::call(function, inputs, outputs, arenaForCopies);
  kernel_done = profiling;
  endRun();
  return status;
}

void CpuRunner::loopOnPool(nn_context *context, nn_task task, void *args,
                           int64_t count) {
  auto &self = *static_cast<CpuRunner *>(context);
  if constexpr (hasOperatingSystem) {
    ThreadPool &pool = *self.compilation.pool();
    if (self.threadsInUse > 1 && !std::exchange(self.hasBegunRun, true))
      pool.beginRun();
    pool.parallelFor(self.threadsInUse, task, args, count);
  }
}

void CpuRunner::loopOnCallersThreads(nn_context *context, nn_task task,
                                     void *args, int64_t count) {
  struct Loop {
    nn_task task;
    void *args;
  } loop{task, args};
  // Those threads may be in any floating-point mode.
  auto inStandardMode = [](void *opaque, int64_t begin, int64_t end,
                           int64_t worker) {
    StandardFloatMode floatMode;
    auto *inner = static_cast<Loop *>(opaque);
    inner->task(inner->args, begin, end, worker);
  };
  const ThreadOptions &threads =
      static_cast<CpuRunner *>(context)->compilation.threads();
  if (count > 0)
    threads.parallelFor(threads.user, inStandardMode, &loop, count);
}

} // namespace nn::runtime
