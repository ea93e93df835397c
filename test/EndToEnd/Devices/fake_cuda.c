/* A libcuda that runs no kernel. It logs each call to $FAKE_CUDA_LOG, and fails
 * the function $FAKE_CUDA_FAIL with the code $FAKE_CUDA_ERROR. An error from
 * 700 on is sticky, as in CUDA: every later call gives it too. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_CONTEXT = 201, CAPTURE_UNSUPPORTED = 900, MAJOR_VERSION = 75 };

static int stickyError, isCapturing;
static _Thread_local int contexts;

static int enter(const char *name, int needsContext) {
  int error = stickyError;
  const char *failing = getenv("FAKE_CUDA_FAIL");
  if (!error && failing && strcmp(failing, name) == 0)
    error = (int)strtol(getenv("FAKE_CUDA_ERROR"), NULL, 10);
  if (error >= 700)
    stickyError = error;
  if (needsContext && contexts == 0)
    error = INVALID_CONTEXT;
  FILE *log = fopen(getenv("FAKE_CUDA_LOG"), "a");
  fprintf(log, "%s %d\n", name, error);
  fclose(log);
  return error;
}

#define ENTER(needsContext)                                                    \
  do {                                                                         \
    int error = enter(__func__, needsContext);                                 \
    if (error)                                                                 \
      return error;                                                            \
  } while (0)
#define CALL(name, needsContext, parameters, effect)                           \
  int name parameters {                                                        \
    ENTER(needsContext);                                                       \
    effect;                                                                    \
    return 0;                                                                  \
  }

static char handle;

CALL(cuInit, 0, (void), )
CALL(cuDeviceGet, 0, (int *device), *device = 0)
CALL(cuDeviceGetAttribute, 0, (int *value, int field),
     *value = field == MAJOR_VERSION ? 6 : !getenv("FAKE_CUDA_OLD"))
CALL(cuCtxCreate_v2, 0, (void **made), (*made = &handle, ++contexts))
CALL(cuCtxDestroy_v2, 0, (void), )
CALL(cuStreamCreate, 1, (void **made), *made = &handle)
CALL(cuMemAlloc_v2, 1, (void **made, size_t bytes), *made = calloc(bytes, 1))
CALL(cuMemFree_v2, 1, (void *memory), free(memory))
CALL(cuMemcpyHtoDAsync_v2, 1, (void *to, const void *from, size_t bytes),
     memcpy(to, from, bytes))
CALL(cuMemcpyDtoHAsync_v2, 1, (void *to, const void *from, size_t bytes),
     memcpy(to, from, bytes))
CALL(cuLinkCreate_v2, 1,
     (unsigned count, int *options, void **values, void **made),
     *made = &handle)
CALL(cuLinkAddData_v2, 1, (void *linker, int kind, const char *ptx),
     enter(strstr(ptx, "dp4a") ? "with_dp4a" : "without_dp4a", 1))
CALL(cuLinkComplete, 1, (void *linker, const char **binary, size_t *bytes),
     (*binary = "cubin", *bytes = 5))
CALL(cuLinkDestroy, 1, (void), )
CALL(cuModuleLoadData, 1, (void **made), *made = &handle)
CALL(cuModuleGetFunction, 1, (void **made), *made = &handle)
CALL(cuFuncGetAttribute, 1, (int *most),
     *most = getenv("FAKE_CUDA_FEW_THREADS") ? 64 : 256)
CALL(cuModuleUnload, 1, (void), )
CALL(cuLaunchKernel, 1, (void), )
CALL(cuStreamBeginCapture_v2, 1, (void), isCapturing = 1)
CALL(cuGraphInstantiateWithFlags, 1, (void **made), *made = &handle)
CALL(cuGraphLaunch, 1, (void), )
CALL(cuGraphDestroy, 1, (void), )
CALL(cuGraphExecDestroy, 1, (void), )
CALL(cuCtxPushCurrent_v2, 0, (void), ++contexts)

int cuCtxPopCurrent_v2(void) {
  --contexts;
  return 0;
}

int cuStreamEndCapture(void *stream, void **made) {
  isCapturing = 0;
  ENTER(1);
  *made = &handle;
  return 0;
}

int cuStreamSynchronize(void) {
  ENTER(1);
  return isCapturing ? CAPTURE_UNSUPPORTED : 0;
}

int cuGetErrorName(int error, const char **name) {
  *name = "CUDA_ERROR_FAKE";
  return 0;
}
