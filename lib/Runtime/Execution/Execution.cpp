#include "Execution.h"

#include "Runtime/Platform/FloatMode.h"

namespace nn::runtime {

Execution::Execution(std::shared_ptr<const Compilation> shared)
    : compilation(std::move(shared)), model(compilation->model()),
      tensors(model), bindings(model, tensors),
      memories(model.outputSlot(model.header.output_count)),
      report(model.steps.size()), launcher(*compilation, tensors, report) {}

nn_status Execution::claim() const {
  if (isInUse.exchange(true, std::memory_order_acquire))
    return fail(NN_INVALID_STATE,
                "the execution is in use: give each thread "
                "an execution of its own, or wait for its event");
  return NN_OK;
}

void Execution::forgetLastRun() {
  hasRun = true;
  hasOutputShapes = hasTiming = false;
  report.reset();
}

nn_status Execution::run(std::span<Endpoint> burst) {
  int64_t start = launcher.isTimed ? now() : 0;
  forgetLastRun();
  NN_TRY(bindings.checkComplete());
  MemoryClaim memoryClaim(memories);
  NN_TRY(memoryClaim.acquire(model));

  StandardFloatMode floatMode;
  nn_status status = launcher.run(burst, memories);
  hasOutputShapes = status == NN_OK;
  if (status == NN_OK)
    status = tensors.deliverOutputs();
  if (status != NN_OK) {
    memoryClaim.discardOutputs(model);
    return status;
  }
  tensors.commitState();
  hasTiming = launcher.isTimed;
  if (hasTiming)
    report.timing.run_ns = now() - start;
  return NN_OK;
}

} // namespace nn::runtime
