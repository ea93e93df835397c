#include "CpuRunner.h"

#include "Runtime/Platform/FloatMode.h"
#include "ThreadPool.h"

#include "nn/Runtime/Platform/Clock.h"
#include <utility>

namespace nn::runtime {

CpuRunner::CpuRunner(const Compilation &compilation, Tensors &tensors)
    : compilation(compilation), tensors(tensors),
      constantsByStep(compilation.model().steps.size()),
      arenaByStep(constantsByStep.size()) {
  uint64_t scratchBytes = 0;
  for (uint32_t step = 0; step < constantsByStep.size(); ++step) {
    const Region &region = compilation.region(step);
    scratchBytes = std::max(scratchBytes, region.scratch_bytes);
    for (const nn_constant &constant : region.constantList)
      constantsByStep[step].push_back(compilation.model().address(constant));
  }
  scratchMemory = Buffer(scratchBytes);

  worker_count = compilation.threads().count;
  scratch = scratchMemory.data();
  if (compilation.threads().parallelFor) {
    parallel_for = loopOnCallersThreads;
  } else if (worker_count != 1) {
    parallel_for = loopOnPool;
    pool = &ThreadPool::shared();
    governorByStep = std::vector<ThreadGovernor>(constantsByStep.size());
    threadsInUse = worker_count;
  }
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
  constants = constantsByStep[step].data();
  arenaByStep[step].reset();
  return RegionContext::call(function, tensors.inputsOf(step),
                             tensors.outputsOf(step), arenaByStep[step]);
}

void CpuRunner::endRun() {
  if (std::exchange(hasBegunRun, false))
    pool->endRun();
}

nn_status CpuRunner::callOnPool(nn_region_fn function, uint32_t step) {
  uint64_t inputBytes = 0;
  for (uint32_t slot : compilation.model().steps[step].inputSlots())
    inputBytes += tensors.bytes(slot);
  ThreadGovernor &governor = governorByStep[step];
  bool shares = governor.sharesWork(inputBytes);
  int64_t start = governor.isTiming() ? now() : 0;
  threadsInUse = shares ? worker_count : 1;
  nn_status status = call(function, step);
  threadsInUse = worker_count;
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
  NN_TRY(pool ? callOnPool(region.run, step) : call(region.run, step));
  return region.infer_shapes ? tensors.adoptOutputs(step) : NN_OK;
}

nn_status CpuRunner::runOnCopies(nn_region_fn function, uint32_t step,
                                 const nn_tensor *inputs, nn_tensor *outputs) {
  constants = constantsByStep[step].data();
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
  if (self.threadsInUse > 1 && !std::exchange(self.hasBegunRun, true))
    self.pool->beginRun();
  self.pool->parallelFor(self.threadsInUse, task, args, count);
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
