/* Classifies one digit, and says where each step of the model ran.
 * With --fail, the device fails every step that it is given. */
#include "digits.h"
#include "held_out_digit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(nn_status status) {
  if (status != NN_OK) {
    fprintf(stderr, "error: %s\n", nn_last_error());
    exit(1);
  }
}

static void print_report(const nn_execution *execution) {
  nn_report report = {.struct_size = sizeof report};
  check(nn_execution_report(execution, &report));
  for (uint32_t index = 0; index < report.step_count; ++index) {
    nn_step_report step = {.struct_size = sizeof step};
    check(nn_execution_report_step(execution, index, &step));
    printf("  step %u (", index);
    for (uint32_t op = 0; op < step.op_count; ++op)
      printf("%s%s", op ? ", " : "", step.ops[op]);
    if (*step.cause)
      printf(") fell back from %s to %s: %s\n", step.device, step.ran_on,
             step.cause);
    else
      printf(") ran on %s\n", step.ran_on);
  }
}

int main(int argc, char **argv) {
  nn_execution *execution;
  check(nn_execution_for_model(&digits_model, &execution));
  if (argc > 1 && strcmp(argv[1], "--fail") == 0)
    check(nn_execution_inject_fault(execution, NN_FAULT_ERROR,
                                    NN_ALL_DEVICE_STEPS));

  float probabilities[DIGITS_OUTPUT_0_ELEMENTS];
  check(digits_run(execution, held_out_digit, probabilities));

  int best = 0;
  for (int digit = 1; digit < DIGITS_OUTPUT_0_ELEMENTS; ++digit)
    if (probabilities[digit] > probabilities[best])
      best = digit;
  printf("The digit is %d, with probability %.3f\n", best, probabilities[best]);
  print_report(execution);
  nn_execution_free(execution);
  return 0;
}
