#include "Execution.h"

#include "Runtime/Platform/FloatMode.h"

namespace nn::runtime {

Execution::Execution(std::shared_ptr<const Compilation> shared)
    : compilation(std::move(shared)), model(compilation->model()),
      tensors(model), states(model, tensors), bindings(model, tensors),
      memoriesByEntry(model.entries.size()), report(model),
      launcher(*compilation, tensors, report) {
  for (BoundMemories &memories : memoriesByEntry)
    memories = BoundMemories(model.portCount());
}

nn_status Execution::setEntry(const char *name) {
  uint32_t index = 0;
  NN_TRY(model.findEntry(name, index));
  if (tensors.entry != &model.entries[index])
    hasRun = hasOutputShapes = hasTiming = false;
  tensors.entry = &model.entries[index];
  return NN_OK;
}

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
  int64_t start = launcher.terms.isTimed ? now() : 0;
  forgetLastRun();
  NN_TRY(bindings.checkComplete());
  NN_TRY(states.beginRun());
  MemoryClaim memoryClaim(memories());
  NN_TRY(memoryClaim.acquire(model));

  StandardFloatMode floatMode;
  nn_status status = launcher.run(burst, memories());
  hasOutputShapes = status == NN_OK;
  if (status == NN_OK)
    status = tensors.deliverOutputs();
  if (status == NN_OK)
    status = guarded([&] { return states.commit(); });
  if (status != NN_OK) {
    memoryClaim.discardOutputs(model);
    return status;
  }
  hasTiming = launcher.terms.isTimed;
  if (hasTiming) {
    nn_timing &timing = report.timing;
    timing.run_ns = now() - start;
    // Devices may have worked at once.
    timing.device_ns = std::min(timing.device_ns, timing.run_ns);
    timing.driver_ns = std::min(timing.driver_ns, timing.run_ns);
  }
  return NN_OK;
}

} // namespace nn::runtime
