/* A driver for the tests' models. Its one option's name is a misbehaviour. */
#define _DEFAULT_SOURCE
#include "../../../EndToEnd/support/driver_parts.h"
#include "sum_region.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static char mood[32];

static int is(const char *name) { return strcmp(mood, name) == 0; }

static void misbehaveIn(const char *call) {
  char verb[8], place[16];
  if (sscanf(mood, "%7s in %15s", verb, place) != 2 || strcmp(place, call) != 0)
    return;
  if (strcmp(verb, "dies") == 0)
    raise(SIGKILL);
  for (;;)
    pause();
}

static void describe(nn_driver_info *info) { info->version = "1"; }

static int32_t openMoodily(nn_driver_call *call, const char *const *options,
                           uint32_t count, void **device) {
  strncpy(mood, count ? options[0] : "", sizeof mood - 1);
  misbehaveIn("open");
  if (is("waits for a file") && access(options[1], F_OK) != 0)
    return NN_DEVICE_UNAVAILABLE;
  return openDevice(call, options, count, device);
}

static void closeMoodily(void *device) { misbehaveIn("close"); }

static int32_t downloadMoodily(nn_driver_call *call, void *device, void *memory,
                               void *destination, uint64_t bytes) {
  misbehaveIn("copy");
  return download(call, device, memory, destination, bytes);
}

static int32_t supports(void *device, const nn_driver_payload *payload) {
  return 1;
}

static int32_t prepare(nn_driver_call *call, void *device,
                       const nn_driver_payload *payload, void **program) {
  misbehaveIn("prepare");
  *program = malloc(payload->constants[0].bytes);
  memcpy(*program, payload->constants[0].data, payload->constants[0].bytes);
  return NN_OK;
}

/* For longer than a first run may otherwise take. */
static void actLikeACompiler(void) {
  for (int i = 0; i < 150; ++i) {
    *(char *)mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    usleep(10000);
  }
  mood[0] = '\0';
}

static int32_t execute(nn_driver_call *call, void *device, void *program,
                       const nn_driver_tensor *inputs,
                       const nn_driver_tensor *outputs) {
  for (volatile int spins = is("spins"); spins;) {
  }
  if (is("compiles"))
    actLikeACompiler();
  if (is("dawdles"))
    usleep(1300000);
  const void *constants = program;
  nn_context context = {.constants = &constants};
  nn_tensor in = {.data = inputs[0].memory},
            out = {.dims = (int64_t *)outputs[0].dims,
                   .data = outputs[0].memory};
  return sum_region(&context, &in, &out);
}

const nn_driver nn_driver_sim = {.struct_size = sizeof(nn_driver),
                                 .version = NN_DRIVER_VERSION,
                                 .describe = describe,
                                 .open = openMoodily,
                                 .close = closeMoodily,
                                 .supports = supports,
                                 .prepare = prepare,
                                 .release_program = release,
                                 .allocate = allocate,
                                 .release_memory = release,
                                 .copy_to_device = upload,
                                 .copy_from_device = downloadMoodily,
                                 .execute = execute};
