// The C API for failures on demand.

#include "Handles.h"
#include "nn/Runtime/Device/Faults.h"

using namespace nn::runtime;

static nn_status checkFault(const ModelTables &model, const Entry &entry,
                            nn_fault fault, uint32_t step) {
  if (!findFault(fault))
    return fail(NN_INVALID_ARGUMENT, "%d is not a kind of fault", fault);
  if (step == NN_ALL_DEVICE_STEPS)
    return NN_OK;
  if (uint32_t count = entry.planList.front().step_count; step >= count)
    return fail(NN_INVALID_ARGUMENT,
                "cannot inject a fault: there is no step %u, the model has %u",
                step, count);
  if (!model.steps[entry.first_step + step].isForDevice())
    return fail(NN_INVALID_ARGUMENT,
                "cannot inject a fault: step %u is planned for the CPU, and "
                "only a device step can have one",
                step);
  return NN_OK;
}

nn_status nn_compilation_inject_fault(nn_compilation *compilation,
                                      nn_fault fault, uint32_t step) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation, [&](Compilation &open) {
    NN_TRY(checkFault(open.model(), open.model().entry(), fault, step));
    open.injectFault(fault, step);
    return NN_OK;
  });
}

nn_status nn_execution_inject_fault(nn_execution *execution, nn_fault fault,
                                    uint32_t step) {
  NN_REQUIRE(execution);
  if (fault == NN_FAULT_PREPARE)
    return fail(NN_INVALID_ARGUMENT,
                "an execution's steps are prepared already: use "
                "nn_compilation_inject_fault");
  return exclusively(execution, [&] {
    NN_TRY(checkFault(execution->model, execution->entry(), fault, step));
    return execution->lanes->injectFault(fault, step);
  });
}

nn_status nn_execution_clear_faults(nn_execution *execution) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->lanes->clearFaults();
    return NN_OK;
  });
}
