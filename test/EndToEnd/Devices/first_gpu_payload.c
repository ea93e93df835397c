/* Runs a payload as release 0.1.0 laid it out, and then three damaged ones. */
#include "nn/Runtime/driver.h"

#include <stdio.h>

#define SOURCE                                                                 \
  "kernel void k0(global char *x, ulong i, global char *w, ulong j,"           \
  "               global char *y, ulong k) {"                                  \
  "  int n = get_global_id(0);"                                                \
  "  y[k + n] = x[i + n] + w[j + n];"                                          \
  "}"

struct __attribute__((packed)) payload {
  uint32_t header[8], launch[5];
  struct __attribute__((packed)) {
    uint32_t struct_size, space;
    uint64_t index, offset;
  } arguments[3];
  char source[sizeof SOURCE];
};

static const nn_driver *driver = &nn_driver_opencl;
static char error[256];
static nn_driver_call call = {sizeof call, 0, error, sizeof error, 0};

static void run(void *device, struct payload data) {
  char x[] = {10, 20, 30}, weights[] = {1, 2, 3, 4}, y[3];
  nn_driver_bytes constant = {sizeof constant, weights, sizeof weights};
  nn_driver_payload payload = {.struct_size = sizeof payload,
                               .data = &data,
                               .bytes = sizeof data,
                               .input_count = 1,
                               .output_count = 1,
                               .constant_count = 1,
                               .constants = &constant};
  nn_driver_tensor input = {.struct_size = sizeof input, .bytes = 3},
                   output = input;
  void *program;
  if (!driver->supports(device, &payload) ||
      driver->prepare(&call, device, &payload, &program) ||
      driver->allocate(&call, device, 3, &input.memory) ||
      driver->allocate(&call, device, 3, &output.memory) ||
      driver->copy_to_device(&call, device, input.memory, x, 3) ||
      driver->execute(&call, device, program, &input, &output) ||
      driver->copy_from_device(&call, device, output.memory, y, 3))
    puts(error);
  else
    printf("%d %d %d\n", y[0], y[1], y[2]);
}

int main(void) {
  void *device;
  if (driver->open(&call, NULL, 0, &device))
    return 1;
  struct payload whole = {{32, 0x5550474e, 1, 1, 1, 1, 3, sizeof SOURCE},
                          {20, 0, 1, 3, 3},
                          {{24, 0, 0, 0}, {24, 2, 0, 1}, {24, 1, 0, 0}},
                          SOURCE};
  struct payload damaged[] = {whole, whole, whole};
  damaged[0].launch[0] = 16;
  damaged[1].arguments[1].index = 1;
  damaged[2].header[6] = 1000;
  run(device, whole);
  for (int i = 0; i < 3; ++i)
    run(device, damaged[i]);
  return 0;
}
