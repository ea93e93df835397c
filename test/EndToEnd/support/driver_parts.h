/* What the tests' drivers of custom ops share. Their memory is the host's. */
#ifndef NN_TEST_DRIVER_PARTS_H
#define NN_TEST_DRIVER_PARTS_H

#include "nn/Runtime/driver.h"

#include <stdlib.h>
#include <string.h>

static const void *at(const nn_driver_payload *payload, uint64_t offset) {
  return (const char *)payload->data + offset;
}

static int32_t openDevice(nn_driver_call *call, const char *const *options,
                          uint32_t count, void **device) {
  static int theDevice;
  *device = &theDevice;
  return NN_OK;
}

static void closeDevice(void *device) {}

static void release(void *device, void *handle) { free(handle); }

static int32_t allocate(nn_driver_call *call, void *device, uint64_t bytes,
                        void **memory) {
  *memory = malloc(bytes);
  return NN_OK;
}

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

#endif /* NN_TEST_DRIVER_PARTS_H */
