#include "Execution.h"

#include "Launcher.h"
#include "Runtime/Platform/FloatMode.h"

namespace nn::runtime {

Execution::Execution(const Compilation &finished)
    : compilation(&finished), model(finished.model()), tensors(model),
      states(model, tensors), bindings(model, tensors), report(model),
      cpu(finished, tensors) {}

Execution::~Execution() {
  if (lanes)
    lanes->awaitRun();
}

nn_status Execution::allocate() {
  NN_TRY(explain("the model's tensors", tensors.allocate()));
  NN_TRY(explain("the model's state", states.allocate()));
  NN_TRY(explain("the kernels' scratch memory", cpu.allocate()));
  NN_TRY(report.allocate());
  lanes.reset(compilation->createLanes({tensors, cpu, report, terms}));
  return lanes ? NN_OK : NN_OUT_OF_MEMORY;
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

nn_status Execution::run() {
  int64_t start = terms.isTimed ? now() : 0;
  forgetLastRun();
  NN_TRY(bindings.checkComplete());
  NN_TRY(states.beginRun());
  terms.deadline = deadlineAfter(timeout);

  StandardFloatMode floatMode;
  nn_status status =
      Launcher(*compilation, {tensors, cpu, report, terms}, *lanes).run();
  hasOutputShapes = status == NN_OK;
  if (status == NN_OK)
    status = tensors.deliverOutputs();
  if (status == NN_OK)
    status = states.commit();
  lanes->release(status == NN_OK);
  NN_TRY(status);
  hasTiming = terms.isTimed;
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
