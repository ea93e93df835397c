#include "nn/Dialect/IR/Entries.h"
#include "nn/Dialect/IR/Schedule.h"
#include "nn/Transforms/Passes.h"

namespace nn {
#define GEN_PASS_DEF_PLANMEMORY
#include "nn/Transforms/Passes.h.inc"
} // namespace nn

using namespace mlir;
using namespace nn;

static void plan(ScheduleOp schedule) {
  Temporaries temporaries = findTemporaries(schedule);
  schedule.setArenaBytes(planArena(temporaries.buffers));

  DenseMap<Value, int64_t> planned;
  for (auto [value, buffer] :
       llvm::zip(temporaries.values, temporaries.buffers))
    planned[value] = buffer.offset;
  schedule.walk([&](StepOp step) {
    step.setOffsets(llvm::map_to_vector(step.getResults(), [&](Value result) {
      return planned.lookup_or(result, kNotInArena);
    }));
  });
}

namespace {
struct PlanMemory : nn::impl::PlanMemoryBase<PlanMemory> {
  void runOnOperation() override {
    auto schedules = findEntries<ScheduleOp>(getOperation());
    if (schedules.empty()) {
      emitError(getOperation().getLoc(),
                "the model needs nn-schedule to run first");
      return signalPassFailure();
    }
    for (ScheduleOp entry : schedules)
      llvm::for_each(findPlans(entry), plan);
  }
};
} // namespace
