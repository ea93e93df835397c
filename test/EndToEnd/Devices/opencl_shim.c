/* A libOpenCL in front of the real one. */
#include "gpu_shim.h"

#include <stdint.h>

/* Each parameter and result fits a register. */
typedef intptr_t Word;
typedef Word (*Function)(Word, Word, Word, Word, Word, Word, Word, Word, Word);
#define PARAMETERS                                                             \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i
#define FORWARD(name) find(name)(a, b, c, d, e, f, g, h, i)

static Function find(const char *name) {
  return (Function)dlsym(dlopen(REAL_LIBRARY, RTLD_NOW), name);
}

#define PLAIN(name)                                                            \
  Word name(PARAMETERS) { return FORWARD(#name); }
PLAIN(clGetPlatformIDs)
PLAIN(clGetDeviceIDs)
PLAIN(clCreateCommandQueue)
PLAIN(clCreateBuffer)
PLAIN(clCreateProgramWithSource)
PLAIN(clCreateProgramWithBinary)
PLAIN(clGetProgramBuildInfo)
PLAIN(clGetProgramInfo)
PLAIN(clCreateKernel)
PLAIN(clSetKernelArg)
PLAIN(clEnqueueWriteBuffer)
PLAIN(clEnqueueReadBuffer)
PLAIN(clFinish)
PLAIN(clReleaseContext)
PLAIN(clReleaseCommandQueue)
PLAIN(clReleaseMemObject)
PLAIN(clReleaseProgram)
PLAIN(clReleaseKernel)
PLAIN(clReleaseEvent)

static Word firstEvent;

Word clCreateContext(PARAMETERS) {
  enter("clCreateContext");
  return FORWARD("clCreateContext");
}

Word clBuildProgram(Word a, Word b, Word c, const char *options, Word e,
                    Word f) {
  note("options", options);
  return find("clBuildProgram")(a, b, c, (Word)options, e, f, 0, 0, 0);
}

Word clGetDeviceInfo(Word device, uint32_t field, Word bytes, uint64_t *answer,
                     Word rest) {
  enum {
    LARGEST_BUFFER = 0x1010,
    PARAMETER_BYTES = 0x1017,
    FLOATS = 0x101B,
    SHARED = 0x1023
  };
  Word error = find("clGetDeviceInfo")(device, field, bytes, (Word)answer, rest,
                                       0, 0, 0, 0);
  /* The least that the full profile promises. */
  if (field == PARAMETER_BYTES)
    *answer = is("few_buffers") ? 32 : 1024;
  if (field == SHARED)
    *answer = is("little_shared") ? 1024 : 32768;
  if (field == FLOATS && is("plain"))
    *answer = 1 << 1 | 1 << 2;
  if (field == LARGEST_BUFFER && is("small_buffers"))
    *answer = 200000;
  return error;
}

Word clGetKernelWorkGroupInfo(Word kernel, Word device, uint32_t field,
                              Word bytes, size_t *answer, Word rest) {
  enum { THREADS = 0x11B0 };
  Word error = find("clGetKernelWorkGroupInfo")(kernel, device, field, bytes,
                                                (Word)answer, rest, 0, 0, 0);
  if (field == THREADS && is("few_threads"))
    *answer = 64;
  return error;
}

Word clEnqueueNDRangeKernel(Word a, Word b, Word c, Word d, Word e, Word f,
                            Word g, Word h, Word *event) {
  Word error =
      find("clEnqueueNDRangeKernel")(a, b, c, d, e, f, g, h, (Word)event);
  if (event && !firstEvent)
    firstEvent = *event;
  return error;
}

/* With "first_kernel_fails", only that kernel's own event tells of it. */
Word clWaitForEvents(uint32_t count, const Word *events) {
  enum { AN_EVENT_FAILED = -14 };
  Word error =
      find("clWaitForEvents")(count, (Word)events, 0, 0, 0, 0, 0, 0, 0);
  for (uint32_t n = 0; n < count; ++n)
    if (is("first_kernel_fails") && events[n] == firstEvent)
      error = AN_EVENT_FAILED;
  firstEvent = 0;
  return error;
}
