/* Calls each file of the core's API, and prints the report and the outputs. */
#include "held_out_digit.h"
#include "model.h"

#include <stdio.h>

int main(void) {
  nn_compilation *compilation = NULL;
  nn_execution *execution = NULL;
  nn_model_info info = {.struct_size = sizeof info};
  nn_report report = {.struct_size = sizeof report};
  nn_step_report step = {.struct_size = sizeof step};
  float output[MODEL_OUTPUT_0_ELEMENTS];
  if (nn_model_describe(&model_model, &info) ||
      nn_compilation_create(&model_model, &compilation) ||
      nn_compilation_set_mode(compilation, MODE) ||
      nn_compilation_finish(compilation) ||
      nn_execution_create(compilation, &execution) ||
      nn_execution_reset_state(execution) ||
      model_run(execution, held_out_digit, output) ||
      nn_execution_report(execution, &report) ||
      nn_execution_report_step(execution, 0, &step)) {
    printf("error: %s\n", nn_last_error());
  } else {
    printf("fallback %u: %s%s\n", report.fallback, report.cause, step.cause);
    for (int i = 0; i < MODEL_OUTPUT_0_ELEMENTS; ++i)
      printf("%.9g\n", output[i]);
  }
  nn_compilation_free(compilation);
  nn_execution_free(execution);
}
