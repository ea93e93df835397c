/* Runs abs(x) * 2 on a device that has only abs, and behaves in each of several
 * ways. */
#include "board.h"
#include "model.h"
#include "nn/Runtime/driver.h"

#include <string.h>

enum { COUNT = MODEL_INPUT_0_ELEMENTS };
static enum { RIGHT, FAILS, LOST, WRONG, ABSENT } mood;
static float memories[2][COUNT];
static int used, openings;

static void describe(nn_driver_info *info) { info->name = "mine"; }
static int32_t open_device(nn_driver_call *, const char *const *, uint32_t,
                           void **device) {
  *device = memories;
  openings += mood != ABSENT;
  return mood == ABSENT ? NN_DEVICE_UNAVAILABLE : NN_OK;
}
static void close_device(void *) { --openings; }
static int32_t supports(void *, const nn_driver_payload *) { return 1; }
static int32_t prepare(nn_driver_call *, void *device,
                       const nn_driver_payload *, void **program) {
  *program = device;
  return NN_OK;
}
static void release_program(void *, void *) {}
static int32_t allocate(nn_driver_call *, void *, uint64_t, void **memory) {
  *memory = memories[used];
  return ++used > 2 ? NN_OUT_OF_MEMORY : NN_OK;
}
static void release_memory(void *, void *) { --used; }
static int32_t upload(nn_driver_call *, void *, void *memory,
                      const void *source, uint64_t bytes) {
  memcpy(memory, source, bytes);
  return NN_OK;
}
static int32_t download(nn_driver_call *, void *, void *memory,
                        void *destination, uint64_t bytes) {
  memcpy(destination, memory, bytes);
  return NN_OK;
}
static int32_t execute(nn_driver_call *call, void *, void *,
                       const nn_driver_tensor *inputs,
                       const nn_driver_tensor *outputs) {
  const float *x = inputs->memory;
  float *y = outputs->memory;
  for (int i = 0; i < COUNT; ++i)
    y[i] = x[i] < 0 && mood == RIGHT ? -x[i] : x[i];
  strcpy(call->error, "too hot");
  return mood == FAILS  ? NN_DEVICE_FAILED
         : mood == LOST ? NN_DEVICE_LOST
                        : NN_OK;
}

static const nn_driver driver = {sizeof driver, NN_DRIVER_VERSION,
                                 describe,      open_device,
                                 close_device,  supports,
                                 prepare,       release_program,
                                 allocate,      release_memory,
                                 upload,        download,
                                 execute,       NULL,
                                 NULL};

static nn_status run_and_print(nn_execution *execution) {
  float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; ++i)
    x[i] = (float)(3 - i);
  nn_step_report step = {.struct_size = sizeof step};
  if (model_run(execution, x, y) ||
      nn_execution_report_step(execution, 0, &step))
    return NN_FAILED;
  for (int i = 0; i < COUNT; ++i)
    board_print((char[]){(char)('0' + (int)y[i]), 0});
  const char *parts[] = {"|", step.ran_on, "|", step.cause, "\n"};
  for (int i = 0; i < 5; ++i)
    board_print(parts[i]);
  return NN_OK;
}

int main(void) {
  static char arena[MODEL_ARENA_BYTES];
  nn_set_arena(arena, sizeof arena);
  for (int each = RIGHT; each <= ABSENT; ++each) {
    mood = each;
    nn_compilation *compilation;
    nn_execution *execution;
    if (nn_compilation_create(&model_model, &compilation) ||
        nn_compilation_set_driver(compilation, "mine", &driver) ||
        nn_compilation_finish(compilation) ||
        nn_execution_create(compilation, &execution))
      return board_print(nn_last_error()), 0;
    /* The device fails three runs, sits out two, and is then well again. */
    for (int run = 0; run < 6; ++run) {
      mood = run < 3 ? each : RIGHT;
      if (run_and_print(execution))
        return board_print(nn_last_error()), 0;
    }
    nn_execution_free(execution);
    nn_compilation_free(compilation);
  }
  return used != 0 || openings != 0;
}
