/* A plug-in for the tests' models, made from the public header alone. It
 * ignores a payload's code, and does what sum_region does. */
#include "nn/Runtime/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  float addend, input_count, output_count;
} Sum;

static void describe(nn_driver_info *info) {
  info->name = "sum";
  info->version = "1";
}

static int32_t allocate(nn_driver_call *call, void *device, uint64_t bytes,
                        void **memory) {
  *memory = malloc(bytes);
  return *memory ? NN_OK : NN_OUT_OF_MEMORY;
}

static int32_t openDevice(nn_driver_call *call, const char *const *options,
                          uint32_t option_count, void **device) {
  if (option_count == 0)
    return allocate(call, NULL, 1, device);
  snprintf(call->error, call->error_capacity, "no option '%s'", options[0]);
  return NN_INVALID_ARGUMENT;
}

static int32_t supports(void *device, const nn_driver_payload *payload) {
  return payload->constant_count == 1 &&
         payload->constants[0].bytes == sizeof(Sum);
}

static int32_t prepare(nn_driver_call *call, void *device,
                       const nn_driver_payload *payload, void **program) {
  int32_t status = allocate(call, device, sizeof(Sum), program);
  if (status == NN_OK)
    memcpy(*program, payload->constants[0].data, sizeof(Sum));
  return status;
}

static void release(void *device, void *handle) { free(handle); }

static int32_t upload(nn_driver_call *call, void *device, void *memory,
                      const void *source, uint64_t bytes) {
  memcpy(memory, source, bytes);
  return NN_OK;
}

static int32_t download(nn_driver_call *call, void *device, void *memory,
                        void *destination, uint64_t bytes) {
  memcpy(destination, memory, bytes);
  return NN_OK;
}

static int32_t execute(nn_driver_call *call, void *device, void *program,
                       const nn_driver_tensor *inputs,
                       const nn_driver_tensor *outputs) {
  const Sum *sum = program;
  for (int64_t i = 0; i < outputs[0].dims[0]; ++i) {
    float total = sum->addend;
    for (int input = 0; input < (int)sum->input_count; ++input)
      total += ((const float *)inputs[input].memory)[i];
    for (int output = 0; output < (int)sum->output_count; ++output)
      ((float *)outputs[output].memory)[i] = total;
  }
  return NN_OK;
}

const nn_driver nn_driver_sum = {sizeof(nn_driver),
                                 NN_DRIVER_VERSION,
                                 describe,
                                 openDevice,
                                 free,
                                 supports,
                                 prepare,
                                 release,
                                 allocate,
                                 release,
                                 upload,
                                 download,
                                 execute};
