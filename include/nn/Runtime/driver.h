/* The table through which the runtime uses a device. A driver needs no other
 * include, and links with nothing of ours. docs/drivers.md is the manual.
 *
 *  - The structs follow the rules at the top of model_abi.h.
 *  - A driver keeps no pointer that a call was given: it copies what it needs.
 *  - Calls come from several threads at once, but each memory is used by one
 *    thread at a time. A call has finished its work when it returns.
 *  - Calls return an nn_status. NN_INVALID_ARGUMENT blames the application, and
 *    nothing falls back. After NN_DEVICE_LOST the runtime releases the device's
 *    handles and opens it again, perhaps before the old handle is closed. */
#ifndef NN_RUNTIME_DRIVER_H
#define NN_RUNTIME_DRIVER_H

#include "graph.h"
#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define NN_DRIVER_VERSION 1

typedef enum nn_driver_flag {
  /* It acts out `nn_driver_call.fault`. For other drivers, the runtime fails
   * the call in their place. */
  NN_DRIVER_ACTS_OUT_FAULTS = 1 << 0
} nn_driver_flag;

typedef struct nn_driver_info {
  uint32_t struct_size;
  uint32_t flags; /* nn_driver_flag */
  const char *name;
  const char *version;
  /* Null, unless its programs can be cached. Set it only if `struct_size`
   * covers it. */
  const struct nn_driver_cache *cache;
} nn_driver_info;

/* What comes with every call that can fail. */
typedef struct nn_driver_call {
  uint32_t struct_size;
  uint32_t fault; /* an nn_fault, for `prepare` and `execute` */
  char *error;    /* for a null-terminated text that says why the call failed */
  uint64_t error_capacity;
  /* By CLOCK_MONOTONIC, or zero. After it the result is of no use, and the
   * driver may return NN_DEADLINE_MISSED. */
  int64_t deadline_ns;
} nn_driver_call;

typedef struct nn_driver_bytes {
  uint32_t struct_size;
  const void *data;
  uint64_t bytes;
} nn_driver_bytes;

/* One step, in one of the forms that the compiler made for this driver. */
typedef struct nn_driver_payload {
  uint32_t struct_size;
  uint32_t preference; /* nn_preference */
  const void *data;
  uint64_t bytes;
  uint64_t scratch_bytes;
  uint32_t input_count;
  uint32_t output_count;
  uint32_t constant_count;
  const nn_driver_bytes *constants;
  uint32_t priority; /* nn_priority */
} nn_driver_payload;

/* Dense and row-major, at the start of `memory`. */
typedef struct nn_driver_tensor {
  uint32_t struct_size;
  uint32_t dtype; /* nn_dtype */
  uint32_t rank;
  const int64_t *dims;
  void *memory;
  uint64_t bytes;
} nn_driver_tensor;

/* Takes the answers of `check_ops`, during that call. */
typedef struct nn_driver_answers {
  uint32_t struct_size;
  /* `node` counts the graph's nodes from 0. `reason`, which is copied, is for
   * the user, such as "filters are at most 5x5". */
  void (*refuse)(struct nn_driver_answers *answers, uint32_t node,
                 const char *reason);
} nn_driver_answers;

/* In a graph for `check_ops`, a larger constant reads as zeros. */
#define NN_CHECKED_CONSTANT_BYTES 4096

/* `device`, `program` and `memory` are the driver's own handles, never null. */
typedef struct nn_driver {
  uint32_t struct_size;
  uint32_t version; /* NN_DRIVER_VERSION */

  /* The texts must last as long as the table. */
  void (*describe)(nn_driver_info *info);

  /* `options` holds `option_count` pairs: key, value, key, value... Returns
   * NN_DEVICE_UNAVAILABLE if there is no such device. */
  int32_t (*open)(nn_driver_call *call, const char *const *options,
                  uint32_t option_count, void **device);
  /* Comes after all of the device's programs and memories were released. */
  void (*close)(void *device);

  /* Non-zero if `prepare` takes this form of payload. */
  int32_t (*supports)(void *device, const nn_driver_payload *payload);
  int32_t (*prepare)(nn_driver_call *call, void *device,
                     const nn_driver_payload *payload, void **program);
  void (*release_program)(void *device, void *program);

  /* `bytes` is never zero, here or in a copy. */
  int32_t (*allocate)(nn_driver_call *call, void *device, uint64_t bytes,
                      void **memory);
  void (*release_memory)(void *device, void *memory);
  int32_t (*copy_to_device)(nn_driver_call *call, void *device, void *memory,
                            const void *source, uint64_t bytes);
  int32_t (*copy_from_device)(nn_driver_call *call, void *device, void *memory,
                              void *destination, uint64_t bytes);

  /* Leaves the inputs as they were, even if it fails. */
  int32_t (*execute)(nn_driver_call *call, void *device, void *program,
                     const nn_driver_tensor *inputs,
                     const nn_driver_tensor *outputs);

  /* May be null. It is called while a model is compiled, with an nn_graph of
   * all ops that the device file allows, and refuses each node that `prepare`
   * would fail for. Steps are then made of the others. */
  int32_t (*check_ops)(nn_driver_call *call, void *device,
                       const nn_driver_payload *payload,
                       nn_driver_answers *answers);

  /* May be null. As `copy_to_device`, but from `offset` on in the memory, whose
   * other bytes stay. A state that grows then sends only what it has gained. */
  int32_t (*copy_part_to_device)(nn_driver_call *call, void *device,
                                 void *memory, uint64_t offset,
                                 const void *source, uint64_t bytes);
} nn_driver;

typedef struct nn_driver_cache {
  uint32_t struct_size;
  /* Sets `bytes` to the size of the program's saved form, and writes that to
   * `data` unless it is null. */
  int32_t (*save_program)(nn_driver_call *call, void *device, void *program,
                          void *data, uint64_t *bytes);
  /* In place of `prepare`, with what the same version of the driver saved for
   * the same payload and options. If it fails, `prepare` follows. */
  int32_t (*load_program)(nn_driver_call *call, void *device,
                          const nn_driver_payload *payload, const void *data,
                          uint64_t bytes, void **program);
} nn_driver_cache;

/* The test device: it runs code for the host, in memory of its own. */
extern const nn_driver nn_driver_sim;
/* Each loads its vendor's library when it opens, and is absent without it. */
extern const nn_driver nn_driver_opencl;
extern const nn_driver nn_driver_cuda;
extern const nn_driver nn_driver_vulkan;

#ifdef __cplusplus
}
#endif

#endif /* NN_RUNTIME_DRIVER_H */
