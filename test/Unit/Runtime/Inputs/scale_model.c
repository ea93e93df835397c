/* A model library: y = FACTOR * x, as one step for a `sim` device. */
#include "nn/Runtime/driver.h"

static int32_t scale(nn_context *context, const nn_tensor *inputs,
                     nn_tensor *outputs) {
  (void)context;
  for (int i = 0; i < 2; ++i)
    ((float *)outputs[0].data)[i] = FACTOR * ((const float *)inputs[0].data)[i];
  return NN_OK;
}

static const int64_t dims[] = {2};
static const uint32_t x = 0, y = 1;
static const char *const ops[] = {"nn.mul"};

static const nn_slot slots[] = {{.struct_size = sizeof(nn_slot),
                                 .kind = NN_SLOT_INPUT,
                                 .dtype = NN_FLOAT32,
                                 .rank = 1,
                                 .dims = dims,
                                 .name = "x",
                                 .signature_name = "image"},
                                {.struct_size = sizeof(nn_slot),
                                 .kind = NN_SLOT_OUTPUT,
                                 .dtype = NN_FLOAT32,
                                 .rank = 1,
                                 .dims = dims,
                                 .name = "y",
                                 .signature_name = ""}};
static const nn_step step = {.struct_size = sizeof(nn_step),
                             .input_count = 1,
                             .output_count = 1,
                             .inputs = &x,
                             .outputs = &y,
                             .op_count = 1,
                             .ops = ops};
static const nn_device device = {
    .struct_size = sizeof(nn_device), .name = "npu", .driver_name = "sim"};
static const nn_region region = {.struct_size = sizeof(nn_region),
                                 .run = scale};
static const nn_variant variant = {
    .struct_size = sizeof(nn_variant), .name = "baseline", .regions = &region};

const nn_model scale_model = {.struct_size = sizeof(nn_model),
                              .magic = NN_MODEL_MAGIC,
                              .abi_version = NN_ABI_VERSION,
#ifdef __x86_64__
                              .architecture = NN_ARCH_X86_64,
#else
                              .architecture = NN_ARCH_AARCH64,
#endif
                              .name = "scale",
                              .input_count = 1,
                              .output_count = 1,
                              .slot_count = 2,
                              .step_count = 1,
                              .device_count = 1,
                              .variant_count = 1,
                              .slots = slots,
                              .steps = &step,
                              .devices = &device,
                              .variants = &variant};
