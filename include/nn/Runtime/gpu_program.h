/* The payload of the opencl, cuda and vulkan drivers: kernels, and the launches
 * that make up one step.
 *
 * The structs follow the rules at the top of model_abi.h. They lie one after
 * another, with no gaps: the header, the launches, the arguments, the sizes,
 * the table's entries, the shaders, and then the source with a zero byte at its
 * end. The payload may have any alignment.
 *
 * A field that names a size holds its number. Size 0 is zero, and the records
 * count from 1. So a payload of version 1, which lacks the later fields, reads
 * as if they held zeros. */
#ifndef NN_RUNTIME_GPU_PROGRAM_H
#define NN_RUNTIME_GPU_PROGRAM_H

#include <stdint.h>

#define NN_GPU_MAGIC 0x5550474eU /* "NGPU" */
#define NN_GPU_VERSION 2
/* A kernel's name is this, and then its number. */
#define NN_GPU_KERNEL_PREFIX "k"
/* In a tensor. Positions have 32 bits, with room for padding. */
#define NN_GPU_MAX_ELEMENTS (1 << 28)

typedef enum nn_gpu_language {
  /* An argument is two parameters: a buffer, and an offset in it as a ulong. */
  NN_GPU_OPENCL_C = 1,
  /* An argument is one parameter: an address. */
  NN_GPU_PTX = 2,
  /* Argument i is the storage buffer at binding i of set 0. The push constants
   * are words: the number of the dispatch's first group, and then each
   * argument's offset in its binding. */
  NN_GPU_SPIRV = 3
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
  /* Since version 2. */
  uint32_t size_count;
  uint32_t table_count;
  uint32_t shader_count;
  uint32_t most_elements; /* a size: of the largest dynamic tensor */
} nn_gpu_program;

/* Launches run in order, on a grid of one dimension. Each takes the next
 * `argument_count` arguments. One that has no groups is left out. */
typedef struct nn_gpu_launch {
  uint32_t struct_size;
  uint32_t kernel;
  uint32_t groups;
  uint32_t threads; /* in each group */
  uint32_t argument_count;
  /* Since version 2. */
  uint32_t more_groups; /* a size, which is added to `groups` */
} nn_gpu_launch;

typedef enum nn_gpu_space {
  NN_GPU_INPUT = 0,
  NN_GPU_OUTPUT = 1,
  NN_GPU_CONSTANT = 2,
  NN_GPU_SCRATCH = 3, /* the payload's `scratch_bytes` */
  NN_GPU_WORKING = 4, /* a buffer as large as its arguments need */
  NN_GPU_TABLE = 5    /* the table's entries, each as an int32_t */
} nn_gpu_space;

/* Each input, output, constant and working buffer, and the scratch memory, must
 * begin at a multiple of NN_ALIGNMENT. Kernels may read as many bytes past its
 * end, even if it is empty. */
typedef struct nn_gpu_argument {
  uint32_t struct_size;
  uint32_t space;  /* nn_gpu_space */
  uint64_t index;  /* of the input, output, constant or working buffer */
  uint64_t offset; /* in bytes */
  /* Since version 2. */
  uint32_t more_offset; /* a size, which is added to `offset` */
  uint32_t bytes;       /* a size: how many the kernel uses */
} nn_gpu_argument;

typedef enum nn_gpu_size_kind {
  NN_GPU_NUMBER = 0, /* a */
  NN_GPU_AXIS = 1,   /* the size of input a on axis b */
  NN_GPU_INT32 = 2,  /* the integer at byte b of input a */
  NN_GPU_INT64 = 3,
  /* From here on, a and b are earlier sizes. */
  NN_GPU_ADD = 4,
  NN_GPU_MULTIPLY = 5,
  NN_GPU_DIVIDE = 6, /* rounded down, and a if b is zero */
  NN_GPU_MIN = 7,
  NN_GPU_MAX = 8,
  NN_GPU_BROADCAST = 9 /* b if a is 1, or else a */
} nn_gpu_size_kind;

/* An integer that the driver works out before each run. */
typedef struct nn_gpu_size {
  uint32_t struct_size;
  uint32_t kind; /* nn_gpu_size_kind */
  int64_t a, b;
} nn_gpu_size;

/* Kernels read their dynamic sizes from a table in the device's memory. */
typedef struct nn_gpu_table_entry {
  uint32_t struct_size;
  uint32_t size;
} nn_gpu_table_entry;

/* What a Vulkan 1.1 device, or an older CUDA card, may lack. */
typedef enum nn_gpu_feature {
  NN_GPU_HAS_INT64 = 1 << 0,
  NN_GPU_HAS_FLOAT64 = 1 << 1,
  NN_GPU_HAS_8_BIT_STORAGE = 1 << 2,
  NN_GPU_HAS_16_BIT_STORAGE = 1 << 3,
  NN_GPU_HAS_DOT_PRODUCT = 1 << 4,
  NN_GPU_HAS_SUBGROUP_ARITHMETIC = 1 << 5,
  /* Cooperative matrices of that many rows and columns, with float16 factors
   * and float32 sums, in whole subgroups of 32 and of 8 threads. */
  NN_GPU_HAS_MATRICES_16 = 1 << 6,
  NN_GPU_HAS_MATRICES_8 = 1 << 7
} nn_gpu_feature;

/* A SPIR-V module in the source, whose entry point is "main". A kernel runs as
 * the first of its shaders whose features the device has.
 *
 * In PTX it is a text that ends in a zero, with all of the kernels. Where none
 * suits the card, the one at the start of the source does. */
typedef struct nn_gpu_shader {
  uint32_t struct_size;
  uint32_t kernel;
  uint32_t features;     /* nn_gpu_feature */
  uint32_t shared_bytes; /* for each group */
  uint32_t offset;       /* in bytes */
  uint32_t words;
} nn_gpu_shader;

#endif /* NN_RUNTIME_GPU_PROGRAM_H */
