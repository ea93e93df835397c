/* The payload of the opencl and cuda drivers: kernels, and the launches that
 * make up one step. Its shapes are static.
 *
 * The structs follow the rules at the top of model_abi.h. They lie one after
 * another, with no gaps: the header, the launches, the arguments, and then the
 * source with a zero byte at its end. The payload may have any alignment. */
#ifndef NN_RUNTIME_GPU_PROGRAM_H
#define NN_RUNTIME_GPU_PROGRAM_H

#include <stdint.h>

#define NN_GPU_MAGIC 0x5550474eU /* "NGPU" */
#define NN_GPU_VERSION 1
/* A kernel's name is this, and then its number. */
#define NN_GPU_KERNEL_PREFIX "k"

typedef enum nn_gpu_language {
  /* An argument is two parameters: a buffer, and an offset in it as a ulong. */
  NN_GPU_OPENCL_C = 1,
  /* An argument is one parameter: an address. */
  NN_GPU_PTX = 2
} nn_gpu_language;

typedef struct nn_gpu_program {
  uint32_t struct_size;
  uint32_t magic;
  uint32_t version;
  uint32_t language; /* nn_gpu_language */
  uint32_t kernel_count;
  uint32_t launch_count;
  uint32_t argument_count;
  uint32_t source_bytes; /* with the zero */
} nn_gpu_program;

/* Launches run in order, on a grid of one dimension. Each takes the next
 * `argument_count` arguments. */
typedef struct nn_gpu_launch {
  uint32_t struct_size;
  uint32_t kernel;
  uint32_t groups;  /* at least 1 */
  uint32_t threads; /* in each group */
  uint32_t argument_count;
} nn_gpu_launch;

typedef enum nn_gpu_space {
  NN_GPU_INPUT = 0,
  NN_GPU_OUTPUT = 1,
  NN_GPU_CONSTANT = 2,
  NN_GPU_SCRATCH = 3 /* the payload's `scratch_bytes` */
} nn_gpu_space;

/* Each input, output and constant, and the scratch memory, must begin at a
 * multiple of NN_ALIGNMENT. */
typedef struct nn_gpu_argument {
  uint32_t struct_size;
  uint32_t space;  /* nn_gpu_space */
  uint64_t index;  /* of the input, output or constant */
  uint64_t offset; /* in bytes */
} nn_gpu_argument;

#endif /* NN_RUNTIME_GPU_PROGRAM_H */
