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

/* With "khr_dots" or "arm_dots", that extension as its specification has it.
 * With "doubled" too it is wrong, which shows that a kernel calls it. */
Word clCreateProgramWithSource(Word context, uint32_t count, const char **given,
                               Word lengths, Word error) {
  const char *texts[] = {
      is("doubled") ? "#define TIMES 2\n" : "#define TIMES 1\n",
      "int sum_of(char4 x, char4 y) { return TIMES * ("
      "x.s0 * y.s0 + x.s1 * y.s1 + x.s2 * y.s2 + x.s3 * y.s3); }\n",
      is("khr_dots")
          ? "#if __OPENCL_C_VERSION__ >= 300\n"
            "#define __opencl_c_integer_dot_product_input_4x8bit_packed 1\n"
            "#define dot_4x8packed_ss_int(x, y) sum_of(as_char4(x), "
            "as_char4(y))\n"
            "#endif\n"
          : "#define cl_arm_integer_dot_product_int8 1\n#define arm_dot "
            "sum_of\n",
      *given};
  int first = is("_dots") ? 0 : 3;
  return find("clCreateProgramWithSource")(
      context, 4 - first, (Word)(texts + first), 0, error, 0, 0, 0, 0);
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
    SHARED = 0x1023,
    EXTENSIONS = 0x1030
  };
  Word error = find("clGetDeviceInfo")(device, field, bytes, (Word)answer, rest,
                                       0, 0, 0, 0);
  if (field == EXTENSIONS && answer && is("khr_dots"))
    snprintf((char *)answer, bytes, "cl_khr_integer_dot_product");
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
