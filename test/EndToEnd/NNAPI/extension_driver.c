/* The driver of an NNAPI extension. Its operation 7 adds to a vector the first
 * of three floats, which are one element of the extension's own type, and must
 * carry the extension data "ok". */
#include "../support/driver_parts.h"

static void describe(nn_driver_info *info) {
  info->name = "extension";
  info->version = "1";
}

/* The device file's options are all for the NNAPI library. */
static int32_t openStrictly(nn_driver_call *call, const char *const *options,
                            uint32_t count, void **device) {
  return count ? NN_INVALID_ARGUMENT : openDevice(call, options, count, device);
}

static int32_t supports(void *device, const nn_driver_payload *payload) {
  static const char data[] = "\0\0\0\0\2\0\0\0ok\0\0\0\0";
  const nn_custom_op *op = payload->data;
  return strcmp(at(payload, op->name_offset), "org.example.sum/7") == 0 &&
         op->options_bytes == sizeof data - 1 &&
         memcmp(at(payload, op->options_offset), data, sizeof data - 1) == 0 &&
         payload->constants[0].bytes == 3 * sizeof(float);
}

static int32_t prepare(nn_driver_call *call, void *device,
                       const nn_driver_payload *payload, void **program) {
  allocate(call, device, sizeof(float), program);
  return upload(call, device, *program, payload->constants[0].data,
                sizeof(float));
}

static int32_t execute(nn_driver_call *call, void *device, void *program,
                       const nn_driver_tensor *inputs,
                       const nn_driver_tensor *outputs) {
  const float *x = inputs[0].memory, *addend = program;
  float *y = outputs[0].memory;
  for (int64_t i = 0; i < inputs[0].dims[0]; ++i)
    y[i] = x[i] + *addend;
  return NN_OK;
}

const nn_driver nn_driver_extension = {sizeof(nn_driver),
                                       NN_DRIVER_VERSION,
                                       describe,
                                       openStrictly,
                                       closeDevice,
                                       supports,
                                       prepare,
                                       release,
                                       allocate,
                                       release,
                                       upload,
                                       download,
                                       execute};
