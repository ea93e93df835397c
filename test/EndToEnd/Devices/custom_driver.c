/* A program with a driver of its own, for one custom op:
 *
 *   Mix(x, left out, weights) -> x * weights + options[1], and the sum of x
 *
 * It prints the outputs of a good run, and then the error of a failing one. */
#include "../support/driver_parts.h"
#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 4 };

typedef struct {
  uint32_t x;
  float weights[SIZE], shift;
} Mix;

static void describe(nn_driver_info *info) {
  info->name = "mixer";
  info->version = "1";
}

static int32_t supports(void *device, const nn_driver_payload *payload) {
  const nn_custom_op *op = payload->data;
  return payload->bytes >= sizeof *op && op->magic == NN_CUSTOM_OP_MAGIC &&
         op->version == NN_CUSTOM_OP_VERSION &&
         strcmp(at(payload, op->name_offset), "Mix") == 0;
}

static int32_t prepare(nn_driver_call *call, void *device,
                       const nn_driver_payload *payload, void **program) {
  const nn_custom_op *op = payload->data;
  const nn_custom_tensor *first = at(payload, op->inputs_offset);
  const nn_custom_tensor *second =
      at(payload, op->inputs_offset + first->struct_size);
  const nn_custom_tensor *third =
      at(payload, op->inputs_offset + UINT64_C(2) * first->struct_size);
  if (op->input_count != 3 || op->output_count != 2 || op->options_bytes != 2 ||
      first->source != NN_CUSTOM_INPUT || first->dtype != NN_FLOAT32 ||
      *(const int64_t *)at(payload, first->dims_offset) != SIZE ||
      second->source != NN_CUSTOM_OMITTED ||
      third->source != NN_CUSTOM_CONSTANT || third->dtype != NN_INT8 ||
      third->scale_count != 1)
    return NN_DEVICE_FAILED;

  Mix *mix = *program = malloc(sizeof *mix);
  mix->x = first->index;
  mix->shift = ((const uint8_t *)at(payload, op->options_offset))[1];
  const int8_t *stored = payload->constants[third->index].data;
  double scale = *(const double *)at(payload, third->scales_offset);
  int64_t zero = *(const int64_t *)at(payload, third->zero_points_offset);
  for (int i = 0; i < SIZE; ++i)
    mix->weights[i] = (float)(scale * (double)(stored[i] - zero));
  return NN_OK;
}

static int32_t execute(nn_driver_call *call, void *device, void *program,
                       const nn_driver_tensor *inputs,
                       const nn_driver_tensor *outputs) {
  const Mix *mix = program;
  const float *x = inputs[mix->x].memory;
  float *y = outputs[0].memory, *sum = outputs[1].memory;
  *sum = 0;
  for (int i = 0; i < SIZE; ++i) {
    y[i] = x[i] * mix->weights[i] + mix->shift;
    *sum += x[i];
  }
  return NN_OK;
}

static const nn_driver mixer = {
    sizeof mixer, NN_DRIVER_VERSION, describe, openDevice, closeDevice,
    supports,     prepare,           release,  allocate,   release,
    upload,       download,          execute,  NULL,       NULL};

int main(void) {
  float x[SIZE] = {1, 2, 3, 4}, y[SIZE], sum;
  nn_compilation *compilation;
  nn_execution *execution;
  if (nn_compilation_create(&model_model, &compilation) ||
      nn_compilation_set_driver(compilation, "mixer", &mixer) ||
      nn_compilation_finish(compilation) ||
      nn_execution_create(compilation, &execution) ||
      model_run(execution, x, &sum, y)) {
    fprintf(stderr, "%s\n", nn_last_error());
    return 1;
  }
  printf("%g %g %g %g %g\n", y[0], y[1], y[2], y[3], sum);
  if (nn_execution_inject_fault(execution, NN_FAULT_ERROR, 2) ||
      nn_execution_run(execution))
    printf("%s\n", nn_last_error());
  nn_execution_free(execution);
  nn_compilation_free(compilation);
  return 0;
}
