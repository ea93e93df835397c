/* Prints the likeliest tokens after those on the command line. */
#include "smol.h"
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 64, WORDS = 49152 };

int main(int argc, char **argv) {
  static int64_t ids[LENGTH + 1], mask[LENGTH];
  static float logits[WORDS];
  nn_execution *execution;
  nn_status status = nn_execution_for_model(&smol_model, &execution);
  for (int i = 0; i < LENGTH; ++i) {
    ids[i] = i + 1 < argc ? strtol(argv[i + 1], NULL, 10) : 0;
    mask[i] = 1;
  }
  for (int past = 0, end = argc - 1; !status && end <= LENGTH; past = end++) {
    int64_t fresh[] = {1, end - past}, total[] = {1, end};
    status = smol_run(execution, ids + past, fresh, mask, total, logits,
                      sizeof logits);
    for (int word = 0; word < WORDS; ++word)
      ids[end] = logits[word] > logits[ids[end]] ? word : ids[end];
    if (!status)
      printf("%d\n", (int)ids[end]);
  }
  nn_execution_free(execution);
  return status && fprintf(stderr, "%s\n", nn_last_error());
}
