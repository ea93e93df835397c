/* Runs two linked models from several threads at once. In the current folder,
 * it reads <model>.input and writes every run's `outputs`, as raw floats. */
#include "blazeface.h"
#include "resnet.h"

#include <stdio.h>
#include <stdlib.h>
#include <threads.h>

enum { THREADS = 4, RUNS = 10 };

static float resnet_input[RESNET_INPUT_0_ELEMENTS];
static float blazeface_input[BLAZEFACE_INPUT_0_ELEMENTS];
static nn_compilation *resnet, *blazeface;

typedef struct {
  float resnet[RESNET_OUTPUT_0_ELEMENTS];
  float blazeface[BLAZEFACE_OUTPUT_0_ELEMENTS + BLAZEFACE_OUTPUT_1_ELEMENTS];
} outputs;

static outputs results[THREADS][RUNS];

static void require(int condition, const char *what) {
  if (!condition) {
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
  }
}

static void check(nn_status status) {
  require(status == NN_OK, nn_last_error());
}

static nn_compilation *prepare(const nn_model *model, const char *input_path,
                               float *input, size_t bytes) {
  FILE *file = fopen(input_path, "rb");
  require(file && fread(input, bytes, 1, file) == 1, input_path);
  fclose(file);
  nn_compilation *compilation;
  check(nn_compilation_create(model, &compilation));
  check(nn_compilation_finish(compilation));
  return compilation;
}

static int work(void *argument) {
  outputs *runs = argument;
  nn_execution *classifier, *detector;
  check(nn_execution_create(resnet, &classifier));
  check(nn_execution_create(blazeface, &detector));
  /* One thread's fallbacks must not disturb the others. */
  if (runs == results[0])
    check(nn_execution_inject_fault(classifier, NN_FAULT_ERROR,
                                    NN_ALL_DEVICE_STEPS));
  for (outputs *run = runs; run < runs + RUNS; ++run) {
    check(resnet_run(classifier, resnet_input, run->resnet));
    check(blazeface_run(detector, blazeface_input, run->blazeface,
                        run->blazeface + BLAZEFACE_OUTPUT_0_ELEMENTS));
  }
  nn_execution_free(classifier);
  nn_execution_free(detector);
  return 0;
}

int main(void) {
  resnet =
      prepare(&resnet_model, "resnet.input", resnet_input, sizeof resnet_input);
  blazeface = prepare(&blazeface_model, "blazeface.input", blazeface_input,
                      sizeof blazeface_input);

  thrd_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i)
    require(thrd_create(&threads[i], work, results[i]) == thrd_success,
            "thrd_create");
  for (int i = 0; i < THREADS; ++i)
    thrd_join(threads[i], NULL);
  nn_compilation_free(resnet);
  nn_compilation_free(blazeface);

  FILE *file = fopen("outputs", "wb");
  require(file && fwrite(results, sizeof results, 1, file) == 1, "outputs");
  return fclose(file);
}
