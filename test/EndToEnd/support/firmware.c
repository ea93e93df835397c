/* Runs a model once, and prints each output as a line of hexadecimal. */
#include "ports.h"

static char arena[MODEL_ARENA_BYTES];

static void print(const char *bytes, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const char *digits = "0123456789abcdef";
    board_print((char[]){digits[bytes[i] >> 4 & 15], digits[bytes[i] & 15], 0});
  }
  board_print("\n");
}

#define BIND_INPUT(index, buffer)                                              \
  || nn_execution_set_input(execution, index, buffer, sizeof buffer)
#define BIND_OUTPUT(index, buffer)                                             \
  || nn_execution_set_output(execution, index, buffer, sizeof buffer)
#define PRINT(index, buffer) print(buffer, sizeof buffer);

int main(void) {
  nn_set_arena(arena, sizeof arena);
  nn_execution *execution;
  if (nn_execution_for_model(&model_model, &execution)
          FOR_EACH_INPUT(BIND_INPUT) FOR_EACH_OUTPUT(BIND_OUTPUT) ||
      nn_execution_run(execution)) {
    board_print(nn_last_error());
    return 0;
  }
  FOR_EACH_OUTPUT(PRINT)
  return 0;
}
