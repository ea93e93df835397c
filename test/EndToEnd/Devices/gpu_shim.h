/* For a library that stands in front of a GPU's real one, at REAL_LIBRARY.
 *
 * It logs calls to $GPU_SHIM_LOG. The function $GPU_SHIM_FAIL gives the error
 * $GPU_SHIM_ERROR. The words of $GPU_SHIM_DEVICE change what the device says of
 * itself. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void note(const char *kind, const char *text) {
  FILE *log = fopen(getenv("GPU_SHIM_LOG"), "a");
  fprintf(log, "%s %.*s\n", kind, (int)strcspn(text, "\n"), text);
  fclose(log);
}

static int is(const char *word) {
  const char *words = getenv("GPU_SHIM_DEVICE");
  return words && strstr(words, word);
}

/* Logs the call, and gives the error that it should fail with, or 0. */
static int enter(const char *name) {
  const char *failing = getenv("GPU_SHIM_FAIL");
  note("call", name);
  return failing && strcmp(failing, name) == 0
             ? (int)strtol(getenv("GPU_SHIM_ERROR"), NULL, 10)
             : 0;
}
