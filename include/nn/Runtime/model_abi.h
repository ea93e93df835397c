/* The layout of a compiled model: all that the compiler and the runtime share.
 *
 * Objects outlive releases, so these rules hold:
 *  - Every struct begins with its size and only grows at its end. A reader
 *    takes a field that lies past `struct_size` as zero.
 *  - An array of structs is walked by its first element's `struct_size`.
 *  - Enumerators keep their values. Fields hold them as fixed-width integers.
 *  - NN_ABI_VERSION rises when a model needs something that an older runtime
 *    would not do. A runtime takes every version up to its own. */
#ifndef NN_RUNTIME_MODEL_ABI_H
#define NN_RUNTIME_MODEL_ABI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NN_ABI_VERSION 4
#define NN_MODEL_MAGIC 0x4c444d4eU /* "NMDL" */

/* Of the arena, of scratch memory and of each constant. A caller's buffer needs
 * only the alignment of its element type. */
#define NN_ALIGNMENT 64
#define NN_DYNAMIC (-1)
#define NN_CPU_DEVICE (-1)

typedef enum nn_status {
  NN_OK = 0,
  NN_INVALID_ARGUMENT = 1, /* the caller's mistake; never causes a fallback */
  NN_INVALID_STATE = 2,
  NN_OUT_OF_MEMORY = 3,
  NN_OUTPUT_TOO_SMALL = 4,
  NN_BAD_MODEL = 5,
  NN_UNSUPPORTED_CPU = 6,
  NN_DEVICE_UNAVAILABLE = 7,
  NN_DEVICE_FAILED = 8,
  NN_DEVICE_LOST = 9, /* and with it, all of the device's memory */
  NN_DEADLINE_MISSED = 10,
  NN_FAILED = 11
} nn_status;

typedef enum nn_dtype {
  NN_FLOAT32 = 1,
  NN_FLOAT16 = 2,
  NN_FLOAT64 = 3,
  NN_BOOL = 4, /* one byte, 0 or 1 */
  NN_INT8 = 5,
  NN_UINT8 = 6,
  NN_INT16 = 7,
  NN_UINT16 = 8,
  NN_INT32 = 9,
  NN_UINT32 = 10,
  NN_INT64 = 11,
  NN_UINT64 = 12,
  NN_COMPLEX64 = 13,
  NN_COMPLEX128 = 14
} nn_dtype;

typedef enum nn_cpu_feature {
  NN_CPU_AVX2 = 1 << 0,
  NN_CPU_FMA = 1 << 1,
  NN_CPU_AVX512 = 1 << 2, /* F, BW, DQ and VL */
  NN_CPU_AVX512_VNNI = 1 << 3,
  NN_CPU_AVX_VNNI = 1 << 4,
  NN_CPU_F16C = 1 << 5,
  NN_CPU_AVX512_BF16 = 1 << 6,
  NN_CPU_AMX = 1 << 7, /* TILE, INT8 and BF16, and the system's permission */
  NN_CPU_ARM_DOTPROD = 1 << 8,
  NN_CPU_ARM_FHM = 1 << 9,
  NN_CPU_ARM_I8MM = 1 << 10,
  NN_CPU_ARM_BF16 = 1 << 11
} nn_cpu_feature;

typedef enum nn_preference {
  NN_PREFER_FAST = 0,
  NN_PREFER_SUSTAINED = 1,
  NN_PREFER_LOW_POWER = 2
} nn_preference;

/* ---- What a region sees while it runs ---- */

/* Dense and row-major. */
typedef struct nn_tensor {
  uint32_t struct_size;
  uint32_t rank;
  int64_t *dims;
  void *data;
  uint64_t capacity; /* bytes at `data` */
} nn_tensor;

/* Computes the work items [begin, end). Tasks that run at the same time get
 * different values of `worker`, each below the context's `worker_count`. */
typedef void (*nn_task)(void *args, int64_t begin, int64_t end, int64_t worker);

typedef struct nn_context nn_context;
struct nn_context {
  uint32_t struct_size;
  uint32_t worker_count;
  /* The addresses of the region's constants, in the order of its list. */
  const void *const *constants;
  /* The region's `scratch_bytes` of the arena, with undefined contents. */
  void *scratch;
  /* Arena memory whose size is known only at run time. It lasts until the run
   * ends, so it can hold an output whose size depends on data. Null if there is
   * no memory. */
  void *(*allocate)(nn_context *context, uint64_t bytes);
  /* Covers [0, count) with calls of `task`, and returns after the last. */
  void (*parallel_for)(nn_context *context, nn_task task, void *args,
                       int64_t count);
  /* Non-zero once the region should return NN_DEADLINE_MISSED. */
  int32_t (*deadline_passed)(nn_context *context);
  /* Copies the text that explains the status that the region will return. */
  void (*set_error)(nn_context *context, const char *text);

  /* Since version 2. Only the thread that runs the region calls these. */

  /* The execution's working buffer number `buffer`, aligned and with at least
   * `bytes`. It keeps its contents when it grows, but may move. Regions share
   * the buffers, whose numbers are small. Null if there is no memory. */
  void *(*reserve)(nn_context *context, uint64_t buffer, uint64_t bytes);
  /* As `set_error`. Each "%d" stands for the next of `values`, and "%%" for a
   * percent sign. */
  void (*format_error)(nn_context *context, const char *format,
                       const int64_t *values);
  /* A loop calls this before each pass, with a `clock` of its own that starts
   * as 0. Non-zero once the region should return NN_DEADLINE_MISSED. */
  int32_t (*loop_expired)(nn_context *context, int64_t *clock);
  /* Null unless the run is profiled. A region calls it after each kernel. */
  void (*kernel_done)(nn_context *context, const char *kernel, const char *node,
                      int64_t operations);
};

/* A region, or its shape function. Returns an nn_status.
 *
 * The shape function writes each output's dims and touches no output data. It
 * writes NN_DYNAMIC where only the region can tell. The region then gets that
 * output with null data, and sets its dims, data and capacity itself. */
typedef int32_t (*nn_region_fn)(nn_context *context, const nn_tensor *inputs,
                                nn_tensor *outputs);

/* ---- The constant tables in the object ---- */

/* A range of the model's weights. */
typedef struct nn_constant {
  uint32_t struct_size;
  uint64_t offset;
  uint64_t bytes;
} nn_constant;

typedef enum nn_slot_kind {
  NN_SLOT_INPUT = 0,     /* its entry's input `index` */
  NN_SLOT_OUTPUT = 1,    /* its entry's output `index` */
  NN_SLOT_TEMPORARY = 2, /* at `arena_offset`, if its shape is static */
  NN_SLOT_STATE_IN = 3,  /* state `index`, as the last good run left it */
  NN_SLOT_STATE_OUT = 4  /* state `index`, for the next run */
} nn_slot_kind;

typedef enum nn_slot_flag {
  /* Only later steps of its producer's device read it, so it stays there. It
   * still has a place in the arena, for when one of them runs on the CPU. */
  NN_SLOT_DEVICE_RESIDENT = 1 << 0,
  /* On each slot of a state that some entry appends to, along its first axis.
   */
  NN_SLOT_GROWS = 1 << 1,
  /* An NN_SLOT_STATE_OUT that holds only what is appended. */
  NN_SLOT_APPENDS = 1 << 2,
  /* A temporary that a branch or a loop writes. It is not in the arena. */
  NN_SLOT_OWN_MEMORY = 1 << 3
} nn_slot_flag;

/* An axis of an NN_SLOT_STATE_IN that starts as long as an axis of an input. */
typedef struct nn_tied_axis {
  uint32_t struct_size;
  uint32_t axis;
  uint32_t input_slot;
  uint32_t input_axis;
} nn_tied_axis;

/* A tensor that enters or leaves a step. At most one step of a plan writes it.
 */
typedef struct nn_slot {
  uint32_t struct_size;
  uint32_t kind;  /* nn_slot_kind */
  uint32_t flags; /* nn_slot_flag */
  uint32_t index;
  uint32_t dtype; /* nn_dtype */
  uint32_t rank;
  const int64_t *dims; /* NN_DYNAMIC where a size is known only at run time */
  uint64_t arena_offset;
  const char *name;           /* never null */
  const char *signature_name; /* never null; empty if it has none */
  /* real = scale * (stored - zero_point). Zero if it is not quantised. */
  double scale;
  int64_t zero_point;
  const nn_constant *initial_value; /* of an NN_SLOT_STATE_IN; null for zeros */

  /* Since version 4. */

  uint32_t entry;
  /* A state's other dynamic axes start with no length. */
  uint32_t tied_axis_count;
  const nn_tied_axis *tied_axes;
  /* Null, or the model's name for each axis. One without a name is empty. */
  const char *const *dim_names;
} nn_slot;

/* A region, compiled for one kind of CPU. */
typedef struct nn_region {
  uint32_t struct_size;
  uint32_t constant_count;
  const nn_constant *constants;
  nn_region_fn run;          /* null if only the step's device can compute it */
  nn_region_fn infer_shapes; /* null if all of the step's slots are static */
  uint64_t scratch_bytes;
} nn_region;

typedef struct nn_variant {
  uint32_t struct_size;
  uint64_t cpu_features; /* the nn_cpu_feature bits that it needs */
  const char *name;
  const nn_region *regions; /* one for each step */
} nn_variant;

/* The symbol, an nn_region_fn, that a payload for the `sim` driver exports. */
#define NN_SIM_ENTRY_POINT "nn_sim_region"

/* The payload of a step that is one `nn.custom` op begins with an nn_custom_op.
 * Offsets count bytes from there. The payload and each offset are aligned to 8.
 */
#define NN_CUSTOM_OP_MAGIC 0x504f434eU /* "NCOP" */
#define NN_CUSTOM_OP_VERSION 1

typedef struct nn_custom_op {
  uint32_t struct_size;
  uint32_t magic;
  uint32_t version;
  uint32_t flags; /* none yet */
  uint32_t input_count;
  uint32_t output_count;
  uint64_t inputs_offset; /* nn_custom_tensor[input_count], in the op's order */
  uint64_t outputs_offset;
  uint64_t name_offset;    /* null-terminated */
  uint64_t options_offset; /* bytes, as the model's file has them */
  uint64_t options_bytes;
} nn_custom_op;

/* Where a driver finds a tensor's data. */
typedef enum nn_custom_source {
  NN_CUSTOM_OMITTED = 0,  /* an optional input that is left out */
  NN_CUSTOM_INPUT = 1,    /* the step's input `index` */
  NN_CUSTOM_CONSTANT = 2, /* the payload's constant `index` */
  NN_CUSTOM_OUTPUT = 3    /* the step's output `index` */
} nn_custom_source;

typedef struct nn_custom_tensor {
  uint32_t struct_size;
  uint32_t source; /* nn_custom_source */
  uint32_t index;
  uint32_t dtype; /* nn_dtype */
  uint32_t rank;
  uint32_t quantized_axis;
  /* 0 if it is not quantised, 1, or the size of `quantized_axis`. */
  uint64_t scale_count;
  uint64_t dims_offset;        /* int64_t[rank] */
  uint64_t scales_offset;      /* double[scale_count] */
  uint64_t zero_points_offset; /* int64_t[scale_count] */
} nn_custom_tensor;

/* A region, in the form that its device's driver takes. */
typedef struct nn_payload {
  uint32_t struct_size;
  uint32_t constant_count;
  const nn_constant *constants;
  const void *data;
  uint64_t bytes;
  uint64_t scratch_bytes;
  uint64_t cpu_features; /* that it needs, if it is code for the host */
} nn_payload;

/* A range of steps, in which each branch or loop is followed by the steps of
 * its own blocks. A plan is a block without arguments and yields. */
typedef struct nn_block {
  uint32_t struct_size;
  uint32_t first_step;
  uint32_t step_count;
  uint32_t argument_count;
  uint32_t yield_count;
  const uint32_t *arguments; /* slot indices */
  const uint32_t *yields;
} nn_block;

typedef enum nn_step_kind {
  NN_STEP_REGION = 0,
  /* Its input chooses the first block or, if it is 0, the second. That block's
   * yields become its outputs. */
  NN_STEP_BRANCH = 1,
  /* Its inputs are a condition and its block's first arguments. The block
   * yields the next of both, and then items. Its outputs are the last
   * arguments, and then each item's values along a new first axis. If an item
   * has a dynamic size, its last inputs give the shapes of the empty stacks. */
  NN_STEP_LOOP = 2
} nn_step_kind;

typedef enum nn_step_flag {
  /* It may start with the step before it. Such a wave of steps has at most one
   * for each device, and the CPU's first. None reads what another writes. */
  NN_STEP_OVERLAPS = 1 << 0,
  /* A loop that is sure to end, and so has no timeout. */
  NN_STEP_BOUNDED = 1 << 1
} nn_step_flag;

typedef struct nn_step {
  uint32_t struct_size;
  int32_t device; /* an index into the model's devices, or NN_CPU_DEVICE */
  uint32_t input_count;
  uint32_t output_count;
  const uint32_t *inputs; /* slot indices */
  const uint32_t *outputs;
  uint32_t op_count;
  uint32_t payload_count;
  const char *const *ops;     /* such as "nn.conv2d" */
  const nn_payload *payloads; /* alternatives, best first */

  /* Since version 4. */

  uint32_t kind;  /* nn_step_kind */
  uint32_t flags; /* nn_step_flag */
  uint32_t block_count;
  const nn_block *blocks;
} nn_step;

struct nn_driver;

typedef enum nn_device_flag {
  /* One of several ways to a device that the machine may have. The runtime
   * takes the first that it finds, and their absence is no fallback. */
  NN_DEVICE_OPTIONAL = 1 << 0
} nn_device_flag;

typedef struct nn_device {
  uint32_t struct_size;
  uint32_t option_count;
  const char *name;
  const char *driver_name;
  /* The built-in driver `nn_driver_<driver_name>`, which this reference pulls
   * out of the runtime's archive. Null in a shared library, and for a
   * driver that the program supplies. */
  const struct nn_driver *driver;
  /* The device file's options for the driver: key, value, key, value... */
  const char *const *options;

  /* Since version 4. */

  uint32_t flags; /* nn_device_flag */
} nn_device;

typedef enum nn_architecture {
  NN_ARCH_X86_64 = 1,
  NN_ARCH_AARCH64 = 2,
  NN_ARCH_ARM = 3, /* 32-bit */
  NN_ARCH_WASM32 = 4
} nn_architecture;

struct nn_model;

#define NN_MAX_PLANS 8

typedef enum nn_entry_flag {
  /* The runtime may time its plans, and keep the fastest. */
  NN_ENTRY_TIMED = 1 << 0
} nn_entry_flag;

/* A function of the object. It has at most one slot in and one out for each of
 * the object's states. */
typedef struct nn_entry {
  uint32_t struct_size;
  uint32_t first_input; /* a slot index, as is `first_output` */
  uint32_t input_count;
  uint32_t first_output;
  uint32_t output_count;
  uint32_t first_step;
  uint32_t step_count;
  const char *name;
  const struct nn_model *model; /* the one whose `entry` this is */
  uint32_t flags;               /* nn_entry_flag */
  /* They share out its steps, best first. The last needs only the devices that
   * all need. Without plans, all of its steps are one. */
  uint32_t plan_count;
  const nn_block *plans;
} nn_entry;

/* The object exports one of these as `<name>_model`, and a shared library
 * exports nothing else. It has one more for each entry after the first, which
 * differs only in `entry`. The slots begin with the inputs of all entries and
 * then their outputs, both in order. */
typedef struct nn_model {
  uint32_t struct_size;
  uint32_t magic;
  uint32_t abi_version;
  uint32_t architecture; /* nn_architecture */
  const char *name;
  uint32_t preference; /* the nn_preference that the plan was made for */
  uint32_t input_count;
  uint32_t output_count;
  uint32_t state_count;
  uint32_t slot_count;
  uint32_t step_count;
  uint32_t device_count;
  uint32_t variant_count;
  const nn_slot *slots;
  const nn_step *steps; /* each plan's in the order in which they end */
  const nn_device *devices;
  const nn_variant *variants; /* fastest first */
  const void *weights;
  uint64_t weight_bytes;
  /* For the temporary slots. The regions' scratch memory comes on top. */
  uint64_t arena_bytes;

  /* Since version 3. */

  /* Null, or the name of a file that holds just the `weight_bytes` of weights.
   * `weights` is then null. */
  const char *weights_file;
  uint64_t weights_checksum; /* that file's XXH64, with seed 0 */

  /* Since version 4. Without entries, the whole model is one. */

  uint32_t entry;
  uint32_t entry_count;
  const nn_entry *entries;
} nn_model;

#ifdef __cplusplus
}
#endif

#endif /* NN_RUNTIME_MODEL_ABI_H */
