// The C API for what the last run did.

#include "Handles.h"

using namespace nn::runtime;

static nn_status checkHasRun(const nn_execution *execution) {
  return execution->hasRun
             ? NN_OK
             : fail(NN_INVALID_STATE, "there is no report before a run");
}

nn_status nn_execution_set_timing(nn_execution *execution, int is_timed) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->terms.isTimed = is_timed;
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
    execution->cpu.setProfiler(callback, user);
    return NN_OK;
  });
}

nn_status nn_execution_hold_outputs(nn_execution *execution, int holds) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->tensors.holdsOutputs = holds;
    return NN_OK;
  });
}

nn_status nn_execution_get_output(const nn_execution *execution, uint32_t index,
                                  const void **data) {
  NN_REQUIRE(execution);
  NN_REQUIRE(data);
  return exclusively(execution, [&] {
    NN_TRY(execution->entry().findOutput(index));
    if (!execution->hasOutputShapes)
      return fail(NN_INVALID_STATE,
                  "there are outputs only after a run that returned NN_OK");
    *data = execution->tensors.data(index);
    return NN_OK;
  });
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
    return fillStruct(report,
                      {.struct_size = sizeof *report,
                       .op_count = step.op_count,
                       .ops = step.ops,
                       .device = model.deviceName(step),
                       .ran_on = entry.ranOn,
                       .cause = entry.cause,
                       .status = entry.firstFailure,
                       .reserved = 0,
                       .transport = entry.transport,
                       .is_checked = entry.isChecked,
                       .cache_use = execution->compilation->cacheUse(index)});
  });
}
