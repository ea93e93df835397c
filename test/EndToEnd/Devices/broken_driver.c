/* The driver in the library $SOUND_DRIVER, with the defect named by $DEFECT. */
#include "nn/Runtime/driver.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

nn_driver nn_driver_onednn;
static nn_driver sound;

typedef struct {
  nn_driver_payload payload;
  void *program;
} LateProgram;

static int32_t ignoreOptions(nn_driver_call *call, const char *const *options,
                             uint32_t count, void **device) {
  return sound.open(call, NULL, 0, device);
}

static int32_t supportAll(void *device, const nn_driver_payload *payload) {
  return 1;
}

static int32_t copyHalf(nn_driver_call *call, void *device, void *memory,
                        void *destination, uint64_t bytes) {
  return sound.copy_from_device(call, device, memory, destination, bytes / 2);
}

static int32_t spoil(nn_driver_call *call, void *device, void *memory) {
  const float wrong = 1000;
  return sound.copy_to_device(call, device, memory, &wrong, sizeof wrong);
}

static int32_t spoilOutput(nn_driver_call *call, void *device, void *program,
                           const nn_driver_tensor *inputs,
                           const nn_driver_tensor *outputs) {
  int32_t status = sound.execute(call, device, program, inputs, outputs);
  return status ? status : spoil(call, device, outputs[0].memory);
}

static int32_t spoilInput(nn_driver_call *call, void *device, void *program,
                          const nn_driver_tensor *inputs,
                          const nn_driver_tensor *outputs) {
  int32_t status = sound.execute(call, device, program, inputs, outputs);
  return status ? status : spoil(call, device, inputs[0].memory);
}

static int32_t keepPayload(nn_driver_call *call, void *device,
                           const nn_driver_payload *payload, void **program) {
  LateProgram *late = *program = malloc(sizeof *late);
  late->payload = *payload;
  return sound.prepare(call, device, payload, &late->program);
}

static int32_t readPayloadLate(nn_driver_call *call, void *device,
                               void *program, const nn_driver_tensor *inputs,
                               const nn_driver_tensor *outputs) {
  const LateProgram *late = program;
  return sound.supports(device, &late->payload)
             ? sound.execute(call, device, late->program, inputs, outputs)
             : NN_DEVICE_FAILED;
}

static void releaseLate(void *device, void *program) {
  sound.release_program(device, ((LateProgram *)program)->program);
  free(program);
}

__attribute__((constructor)) static void breakDriver(void) {
  void *library = dlopen(getenv("SOUND_DRIVER"), RTLD_NOW);
  nn_driver broken = sound = *(nn_driver *)dlsym(library, "nn_driver_onednn");
  const char *defect = getenv("DEFECT");
  if (strcmp(defect, "ignores options") == 0)
    broken.open = ignoreOptions;
  if (strcmp(defect, "supports anything") == 0)
    broken.supports = supportAll;
  if (strcmp(defect, "copies half") == 0)
    broken.copy_from_device = copyHalf;
  if (strcmp(defect, "gets one element wrong") == 0)
    broken.execute = spoilOutput;
  if (strcmp(defect, "writes its input") == 0)
    broken.execute = spoilInput;
  if (strcmp(defect, "keeps the payload") == 0) {
    broken.prepare = keepPayload;
    broken.execute = readPayloadLate;
    broken.release_program = releaseLate;
  }
  nn_driver_onednn = broken;
}
