/* Runs a model of one static step, one input and one output with no runtime,
 * from standard input to standard output. */
#include "nn/Runtime/model_abi.h"

#include <stdio.h>
#include <stdlib.h>

extern const nn_model model_model;

static void run_alone(nn_context *context, nn_task task, void *args,
                      int64_t count) {
  (void)context;
  task(args, 0, count, 0);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  const nn_region *region = model_model.variants->regions;
  const void **constants = calloc(region->constant_count, sizeof(void *));
  for (uint32_t i = 0; i < region->constant_count; ++i)
    constants[i] =
        (const char *)model_model.weights + region->constants[i].offset;
  nn_context context = {.struct_size = sizeof context,
                        .worker_count = 1,
                        .constants = constants,
                        .scratch =
                            aligned_alloc(NN_ALIGNMENT, region->scratch_bytes),
                        .parallel_for = run_alone};
  nn_tensor tensors[2];
  for (int i = 0; i < 2; ++i) {
    uint64_t bytes = strtoull(argv[i + 1], NULL, 10);
    tensors[i] = (nn_tensor){.struct_size = sizeof(nn_tensor),
                             .data = malloc(bytes),
                             .capacity = bytes};
  }
  return !fread(tensors[0].data, tensors[0].capacity, 1, stdin) ||
         region->run(&context, &tensors[0], &tensors[1]) != NN_OK ||
         !fwrite(tensors[1].data, tensors[1].capacity, 1, stdout);
}
