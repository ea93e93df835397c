#include "Handles.h"

using namespace nn::runtime;

static nn_status checkHasRun(const nn_execution *execution) {
  return execution->hasRun
             ? NN_OK
             : fail(NN_INVALID_STATE, "there is no report before a run");
}

nn_status nn_execution_create(const nn_compilation *compilation,
                              nn_execution **execution) {
  NN_REQUIRE(execution);
  *execution = nullptr;
  NN_REQUIRE(compilation);
  NN_TRY(compilation->shared->checkFinished());
  return guarded([&] {
    *execution = new nn_execution(compilation->shared);
    return NN_OK;
  });
}

nn_status nn_execution_for_model(const nn_model *model,
                                 nn_execution **execution) {
  NN_REQUIRE(execution);
  *execution = nullptr;
  NN_REQUIRE(model);
  return guarded([&] {
    std::shared_ptr<Compilation> compilation;
    NN_TRY(createCompilation(model, compilation));
    NN_TRY(compilation->finish());
    *execution = new nn_execution(std::move(compilation));
    return NN_OK;
  });
}

nn_status nn_execution_set_entry(nn_execution *execution, const char *name) {
  NN_REQUIRE(execution);
  NN_REQUIRE(name);
  return exclusively(execution, [&] { return execution->setEntry(name); });
}

nn_status nn_execution_set_input(nn_execution *execution, uint32_t index,
                                 const void *data, size_t bytes) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    NN_TRY(execution->bindings.setInput(index, data, bytes));
    execution->memories()[execution->entry().first_input + index].reset();
    return NN_OK;
  });
}

nn_status nn_execution_set_output(nn_execution *execution, uint32_t index,
                                  void *data, size_t bytes) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    NN_TRY(execution->bindings.setOutput(index, data, bytes));
    execution->memories()[execution->entry().first_output + index].reset();
    return NN_OK;
  });
}

nn_status nn_execution_set_input_shape(nn_execution *execution, uint32_t index,
                                       const int64_t *dims, uint32_t rank) {
  NN_REQUIRE(execution);
  if (rank > 0)
    NN_REQUIRE(dims);
  return exclusively(execution, [&] {
    return execution->bindings.setInputShape(index, {dims, rank});
  });
}

nn_status nn_execution_set_loop_timeout(nn_execution *execution,
                                        uint64_t nanoseconds) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->launcher.setLoopTimeout(nanoseconds);
    return NN_OK;
  });
}

nn_status nn_execution_set_timeout(nn_execution *execution,
                                   uint64_t nanoseconds) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->launcher.timeout = nanoseconds;
    return NN_OK;
  });
}

nn_status nn_execution_set_timing(nn_execution *execution, int is_timed) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->launcher.terms.isTimed = is_timed;
    return NN_OK;
  });
}

nn_status nn_execution_timing(const nn_execution *execution,
                              nn_timing *timing) {
  NN_REQUIRE(execution);
  NN_REQUIRE(timing);
  return exclusively(execution, [&] {
    if (!execution->hasTiming)
      return fail(NN_INVALID_STATE,
                  "there is timing only after nn_execution_set_timing and a "
                  "run that returned NN_OK");
    return fillStruct(timing, execution->report.timing);
  });
}

nn_status nn_execution_set_profiler(nn_execution *execution,
                                    nn_profile_callback callback, void *user) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->launcher.setProfiler(callback, user);
    return NN_OK;
  });
}

nn_status nn_execution_run(nn_execution *execution) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] { return execution->run(); });
}

nn_status nn_execution_describe_output(const nn_execution *execution,
                                       uint32_t index, nn_tensor_info *info) {
  NN_REQUIRE(execution);
  NN_REQUIRE(info);
  return exclusively(execution, [&] {
    NN_TRY(execution->entry().findOutput(index));
    if (!execution->hasOutputShapes)
      return fail(NN_INVALID_STATE,
                  "outputs have shapes only after a run that returned NN_OK "
                  "or NN_OUTPUT_TOO_SMALL");
    return fillStruct(info, describeTensor(execution->model.slots[index],
                                           execution->tensors.shape(index)));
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
    NN_TRY(execution->compilation->checkSurvivable(
        fault, step == NN_ALL_DEVICE_STEPS
                   ? step
                   : execution->entry().first_step + step));
    return execution->launcher.injectFault(fault, step);
  });
}

nn_status nn_execution_clear_faults(nn_execution *execution) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->launcher.clearFaults();
    return NN_OK;
  });
}

nn_status nn_execution_report(const nn_execution *execution,
                              nn_report *report) {
  NN_REQUIRE(execution);
  NN_REQUIRE(report);
  return exclusively(execution, [&] {
    NN_TRY(checkHasRun(execution));
    const Report &last = execution->report;
    return fillStruct(
        report,
        {.struct_size = sizeof *report,
         .fallback = last.fallback(),
         .step_count = execution->entry().planList[last.plan()].step_count,
         .plan = last.plan(),
         .cause = last.describeAbsences()});
  });
}

nn_status nn_execution_report_step(const nn_execution *execution,
                                   uint32_t index, nn_step_report *report) {
  NN_REQUIRE(execution);
  NN_REQUIRE(report);
  return exclusively(execution, [&] {
    const ModelTables &model = execution->model;
    NN_TRY(checkHasRun(execution));
    const Report &last = execution->report;
    bool isFirst = index == 0;
    NN_TRY(execution->entry().findStep(index, last.plan()));
    const Step &step = model.steps[index];
    Report::Entry entry = last.step(index);
    // So that whoever reads only the steps still learns of each fallback.
    if (isFirst && last.isPlanAFallback() && !*entry.cause) {
      entry.cause = last.describeAbsences();
      entry.firstFailure = NN_DEVICE_UNAVAILABLE;
    }
    auto session =
        step.isForDevice()
            ? execution->compilation->device(step.device).lastSession()
            : nullptr;
    return fillStruct(report, {.struct_size = sizeof *report,
                               .op_count = step.op_count,
                               .ops = step.ops,
                               .device = model.deviceName(step),
                               .ran_on = entry.ranOn,
                               .cause = entry.cause,
                               .status = entry.firstFailure,
                               .reserved = 0,
                               .transport = entry.transport,
                               .is_checked = entry.isChecked,
                               .cache_use = session ? session->cacheUse(index)
                                                    : NN_CACHE_UNUSED});
  });
}

void nn_execution_free(nn_execution *execution) { delete execution; }
