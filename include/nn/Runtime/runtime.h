/* Runs compiled models. docs/c-api.md is the manual.
 *
 *   model -> compilation (devices prepared; any number of threads may share it)
 *         -> execution   (memory, bindings and report; one thread at a time)
 *
 * A call that fails returns a status and leaves a text for nn_last_error().
 * Libraries, compilations and executions may be freed in any order, and freeing
 * null does nothing.
 *
 * Set `struct_size` in a struct before the runtime fills it in. Pointers in it
 * last as long as the model, unless their comment says otherwise. */
#ifndef NN_RUNTIME_RUNTIME_H
#define NN_RUNTIME_RUNTIME_H

#include "model_abi.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nn_library nn_library;
typedef struct nn_compilation nn_compilation;
typedef struct nn_execution nn_execution;
typedef struct nn_burst nn_burst;
typedef struct nn_event nn_event;
typedef struct nn_memory nn_memory;

/* Why a call failed. Read it on the same thread, before that thread's next call
 * that returns a status. Never null. */
const char *nn_last_error(void);

/* Such as "float32". Null if `dtype` is not an nn_dtype. */
const char *nn_dtype_name(uint32_t dtype);
/* Of one element. Zero if `dtype` is not an nn_dtype. */
size_t nn_dtype_bytes(uint32_t dtype);

/* ---- Models ---- */

/* Loads a shared library that nn-compile wrote. Any other file is refused
 * before code in it runs. Separate weights must lie beside it. Both are read
 * into memory, so the files may change afterwards. */
nn_status nn_library_open(const char *path, nn_library **library);
const nn_model *nn_library_model(const nn_library *library);
/* The library is unloaded once its model's compilations are gone too. */
void nn_library_close(nn_library *library);

/* What the library's files held when it was opened. It lasts until the library
 * is closed. */
typedef struct nn_library_info {
  uint32_t struct_size;
  const void *file;
  uint64_t file_bytes;
  const void *weights_file; /* null if the library holds its weights */
  uint64_t weights_file_bytes;
} nn_library_info;

nn_status nn_library_describe(const nn_library *library, nn_library_info *info);

/* An object may hold several functions, its entries, which share weights and
 * state. An nn_model stands for one of them: its inputs, outputs and steps are
 * that entry's. The one that the object exports stands for the first.
 *
 * An entry has a plan for all of its devices, and more for fewer of them. Steps
 * are those of the first plan, except in a report and in a profile. */
typedef struct nn_model_info {
  uint32_t struct_size;
  uint32_t input_count;
  uint32_t output_count;
  uint32_t state_count;
  uint32_t step_count;
  const char *name;
  const char *weights_file; /* its name; empty if the model holds its weights */
  const char *entry;        /* its name */
  uint32_t entry_count;
  uint32_t plan_count;
} nn_model_info;

typedef struct nn_tensor_info {
  uint32_t struct_size;
  uint32_t dtype; /* nn_dtype */
  uint32_t rank;
  const int64_t *dims; /* NN_DYNAMIC where a size is not known yet */
  int64_t bytes;       /* NN_DYNAMIC if any of `dims` is */
  const char *name;
  const char *signature_name; /* empty if it has none */
  double scale;               /* zero if it is not quantised */
  int64_t zero_point;
  /* Null, or the model's name for each axis. One without a name is empty. */
  const char *const *dim_names;
} nn_tensor_info;

typedef struct nn_step_info {
  uint32_t struct_size;
  uint32_t op_count;
  const char *const *ops;
  const char *device; /* the plan's choice; the CPU is named "cpu" */
} nn_step_info;

nn_status nn_model_describe(const nn_model *model, nn_model_info *info);
nn_status nn_model_describe_input(const nn_model *model, uint32_t index,
                                  nn_tensor_info *info);
nn_status nn_model_describe_output(const nn_model *model, uint32_t index,
                                   nn_tensor_info *info);
nn_status nn_model_describe_step(const nn_model *model, uint32_t index,
                                 nn_step_info *info);

/* Each finds a port by its name, or else by its name in the signature. */
nn_status nn_model_find_input(const nn_model *model, const char *name,
                              uint32_t *index);
nn_status nn_model_find_output(const nn_model *model, const char *name,
                               uint32_t *index);

/* Each gives the model that stands for another entry of the same object. */
nn_status nn_model_get_entry(const nn_model *model, uint32_t index,
                             const nn_model **entry);
nn_status nn_model_find_entry(const nn_model *model, const char *name,
                              const nn_model **entry);

/* ---- Compilations ----
 *
 * A compilation is open until nn_compilation_finish, and from then on finished
 * or, if that failed, invalid. Setters need it open; the rest need it finished.
 * Otherwise they return NN_INVALID_STATE. */

typedef enum nn_mode {
  NN_MODE_CPU_ONLY = 0,
  NN_MODE_FALLBACK = 1,   /* partitioned; the default */
  NN_MODE_NO_FALLBACK = 2 /* partitioned; a device's failure is an error */
} nn_mode;

/* Failures on demand, for tests. */
typedef enum nn_fault {
  NN_FAULT_NONE = 0,
  NN_FAULT_PREPARE = 1, /* the device cannot prepare the step */
  NN_FAULT_LAUNCH = 2,  /* the step fails before it touches anything */
  NN_FAULT_ERROR = 3,   /* it scribbles over its outputs, then fails */
  NN_FAULT_LOST = 4,    /* the same, and the device's memory is destroyed */
  NN_FAULT_HANG = 5,    /* the driver's host waits for ever */
  NN_FAULT_CRASH = 6,   /* the driver's host dies of SIGSEGV */
  NN_FAULT_CORRUPT = 7  /* the step succeeds, with wrong outputs */
} nn_fault;

/* In place of a step's index: every step that the plan gives to a device. */
#define NN_ALL_DEVICE_STEPS UINT32_MAX

/* Covers [0, count) with calls of `task`, as nn_task describes, and returns
 * after the last. Executions that run at once call it at once. */
typedef void (*nn_parallel_for)(void *user, nn_task task, void *args,
                                int64_t count);

nn_status nn_compilation_create(const nn_model *model,
                                nn_compilation **compilation);
nn_status nn_compilation_set_mode(nn_compilation *compilation, nn_mode mode);
/* At most this many threads, the caller's among them, and never more than the
 * process has CPUs. Zero, the default, is that many. */
nn_status nn_compilation_set_threads(nn_compilation *compilation,
                                     uint32_t threads);
/* Uses the caller's `worker_count` threads in place of the runtime's pool. */
nn_status nn_compilation_set_parallel_for(nn_compilation *compilation,
                                          nn_parallel_for parallel_for,
                                          void *user, uint32_t worker_count);
/* Runs take a plan without the device, which does not count as a fallback. */
nn_status nn_compilation_disable_device(nn_compilation *compilation,
                                        const char *device_name);
/* Disables every device but these. "cpu" may be among them, and is never
 * disabled. */
nn_status nn_compilation_set_devices(nn_compilation *compilation,
                                     const char *const *device_names,
                                     uint32_t count);
/* Uses `driver` for the devices that name it, in place of any built-in one.
 * Unless it is that one, it runs in this process. */
nn_status nn_compilation_set_driver(nn_compilation *compilation,
                                    const char *driver_name,
                                    const struct nn_driver *driver);
/* The same, with the table `nn_driver_<driver_name>` of a shared library. It is
 * loaded when the device is opened, and only into its host. */
nn_status nn_compilation_set_driver_library(nn_compilation *compilation,
                                            const char *driver_name,
                                            const char *path);
/* Where a linked model's separate weights are, if not beside the program. */
nn_status nn_compilation_set_weights_file(nn_compilation *compilation,
                                          const char *path);
/* Chooses code as if the CPU lacked these nn_cpu_feature bits. */
nn_status nn_compilation_disable_cpu_features(nn_compilation *compilation,
                                              uint64_t features);
/* Executions inherit the fault. It strikes on every run. With a fault, no plan
 * is chosen by time. */
nn_status nn_compilation_inject_fault(nn_compilation *compilation,
                                      nn_fault fault, uint32_t step);

/* Built-in and library drivers each run in a child process, from a copy of
 * nn-driver-host that the runtime holds. This starts the program at `host_path`
 * in its place, unless that is null. */
nn_status nn_compilation_set_isolation(nn_compilation *compilation,
                                       const char *host_path);
/* Runs all drivers in this process, which their crashes and hangs then reach.
 */
nn_status nn_compilation_disable_isolation(nn_compilation *compilation);

/* The least that an isolated step gets if it cannot fall back. */
#define NN_DEFAULT_ISOLATED_STEP_TIMEOUT_NS UINT64_C(10000000000)

/* A device step that takes longer has failed, and an isolated driver is killed.
 * Zero is no limit. By default an isolated step's limit follows from what it
 * should take, and a step in this process has none. */
nn_status nn_compilation_set_step_timeout(nn_compilation *compilation,
                                          uint64_t nanoseconds);

/* A usual `share`, for those who want a fixed one. */
#define NN_DEFAULT_CHECKED_SHARE 0.01

/* Each device step is compared with its CPU version until it has proved right,
 * and then on a sample that costs at most 2% of its time. This makes the sample
 * a fixed share of its runs, from 0 to 1. */
nn_status nn_compilation_set_result_checks(nn_compilation *compilation,
                                           double share);
/* Believes every result of a device, even a NaN. */
nn_status nn_compilation_disable_result_checks(nn_compilation *compilation);

/* A device that fails in `failed_runs` runs in a row is left alone for a time
 * that doubles with each failed trial. The defaults are 3, 1 s and 60 s. Zero
 * `failed_runs` is never. */
nn_status nn_compilation_set_quarantine(nn_compilation *compilation,
                                        uint32_t failed_runs,
                                        uint64_t first_back_off_ns,
                                        uint64_t longest_back_off_ns);

typedef enum nn_device_event_kind {
  NN_DEVICE_EVENT_FAILED = 1,      /* in a run */
  NN_DEVICE_EVENT_QUARANTINED = 2, /* also after each failed trial */
  NN_DEVICE_EVENT_RECOVERED = 3
} nn_device_event_kind;

typedef struct nn_device_event {
  uint32_t struct_size;
  uint32_t kind; /* nn_device_event_kind */
  const char *device;
  const char *cause; /* lasts for the call; empty for a recovery */
} nn_device_event;

typedef void (*nn_device_callback)(void *user, const nn_device_event *event);

/* Runs call it as they end, each on its own thread. */
nn_status nn_compilation_set_device_callback(nn_compilation *compilation,
                                             nn_device_callback callback,
                                             void *user);

/* Keeps prepared steps in `directory`, which is made if it is missing. The
 * token, which may be empty, is part of every key. The last of the two cache
 * setters wins. */
nn_status nn_compilation_set_cache_directory(nn_compilation *compilation,
                                             const char *directory,
                                             const void *token,
                                             size_t token_bytes);
/* The same, in one open file for each of the plan's device steps, in their
 * order. The descriptors are duplicated. Steps beyond `count` are not cached.
 */
nn_status nn_compilation_set_cache_descriptors(nn_compilation *compilation,
                                               const int *descriptors,
                                               uint32_t count,
                                               const void *token,
                                               size_t token_bytes);

#define NN_DEFAULT_CACHE_LIMIT_BYTES UINT64_C(1073741824)

/* The cache's directory keeps its most recently used entries, up to this size.
 * Zero is no limit. */
nn_status nn_compilation_set_cache_limit(nn_compilation *compilation,
                                         uint64_t bytes);

/* A hint for drivers, as is the preference. */
typedef enum nn_priority {
  NN_PRIORITY_MEDIUM = 0,
  NN_PRIORITY_LOW = 1,
  NN_PRIORITY_HIGH = 2
} nn_priority;

nn_status nn_compilation_set_priority(nn_compilation *compilation,
                                      nn_priority priority);
/* The default is the one that the model was compiled for. The plan stays. */
nn_status nn_compilation_set_preference(nn_compilation *compilation,
                                        nn_preference preference);
/* For nn_compilation_finish, and for each later attempt to open a device. A
 * step that is not prepared in time falls back like any other that fails. Zero
 * is the default: an isolated driver is given up on after 10 s without
 * progress. */
nn_status nn_compilation_set_timeout(nn_compilation *compilation,
                                     uint64_t nanoseconds);

/* Every run takes the first plan that nn_compilation_finish can prepare. So the
 * same inputs give the same bits, unless a step falls back. */
nn_status nn_compilation_fix_plan(nn_compilation *compilation);

/* Chooses the CPU code, opens the devices and prepares their steps. Where the
 * plan is chosen by time, devices prepare in the background while runs use the
 * CPU. Freeing the compilation ends that. */
nn_status nn_compilation_finish(nn_compilation *compilation);
/* Waits until they have, and fails as nn_compilation_finish would have. */
nn_status nn_compilation_await_devices(const nn_compilation *compilation);

typedef struct nn_compilation_info {
  uint32_t struct_size;
  uint32_t threads;
  const char *variant; /* the CPU code that was chosen */
} nn_compilation_info;

nn_status nn_compilation_describe(const nn_compilation *compilation,
                                  nn_compilation_info *info);

typedef enum nn_cache_use {
  NN_CACHE_UNUSED = 0,
  NN_CACHE_HIT = 1,
  NN_CACHE_STORED = 2,    /* a miss */
  NN_CACHE_NOT_STORED = 3 /* a miss, and the entry could not be written */
} nn_cache_use;

/* A step as it stands before the next run, once its device is prepared. */
typedef struct nn_prepared_step_info {
  uint32_t struct_size;
  uint32_t status;    /* NN_OK, or why its device cannot take it */
  const char *device; /* where it is ready to run */
  uint32_t cache_use; /* nn_cache_use */
} nn_prepared_step_info;

nn_status nn_compilation_describe_step(const nn_compilation *compilation,
                                       uint32_t index,
                                       nn_prepared_step_info *info);

typedef enum nn_direction { NN_INPUT = 0, NN_OUTPUT = 1 } nn_direction;

/* One of the model's inputs or outputs. */
typedef struct nn_port_info {
  uint32_t struct_size;
  uint32_t role_count;
  /* Preferred, not required: a buffer's address is best a multiple of
   * `alignment`, and the memory that it has to itself a multiple of `padding`.
   */
  uint32_t alignment;
  uint32_t padding;
} nn_port_info;

/* A place where a step reads or writes such a tensor. */
typedef struct nn_role {
  uint32_t struct_size;
  uint32_t step;
  uint32_t direction; /* an nn_direction, for the step */
  uint32_t position;  /* among the step's inputs or outputs */
} nn_role;

nn_status nn_compilation_describe_port(const nn_compilation *compilation,
                                       nn_direction direction, uint32_t index,
                                       nn_port_info *info);
nn_status nn_compilation_describe_role(const nn_compilation *compilation,
                                       nn_direction direction, uint32_t index,
                                       uint32_t role_index, nn_role *role);

/* Counts over all of the compilation's executions. */
typedef struct nn_device_health {
  uint32_t struct_size;
  uint32_t is_quarantined;
  uint64_t good_runs;
  uint64_t failed_runs;
  uint64_t skipped_runs; /* in quarantine */
  uint64_t quarantines;
  uint64_t back_off_ns; /* zero unless it is quarantined */
  uint64_t restarts;    /* attempts to open it again after a loss */
  uint64_t checks;
  uint64_t mismatches;
} nn_device_health;

nn_status nn_compilation_device_health(const nn_compilation *compilation,
                                       const char *device_name,
                                       nn_device_health *health);

void nn_compilation_free(nn_compilation *compilation);

/* ---- Executions ---- */

nn_status nn_execution_create(const nn_compilation *compilation,
                              nn_execution **execution);
/* An execution with a default compilation of its own. */
nn_status nn_execution_for_model(const nn_model *model,
                                 nn_execution **execution);

/* Later calls are about this entry. An execution begins with the one that its
 * model stands for. Each entry keeps its own bindings. */
nn_status nn_execution_set_entry(nn_execution *execution, const char *name);

/* A buffer stays bound until another replaces it, and is used only during runs.
 * It needs its element type's alignment, and may be null if `bytes` is zero.
 * `bytes` is the tensor's exact size, or the buffer's capacity for an output of
 * dynamic shape. An output may overlap no input and no other output. */
nn_status nn_execution_set_input(nn_execution *execution, uint32_t index,
                                 const void *data, size_t bytes);
nn_status nn_execution_set_output(nn_execution *execution, uint32_t index,
                                  void *data, size_t bytes);

#define NN_MAX_DIMENSION INT32_MAX

/* Needed only for an input of dynamic shape. Sizes may be zero. */
nn_status nn_execution_set_input_shape(nn_execution *execution, uint32_t index,
                                       const int64_t *dims, uint32_t rank);

#define NN_DEFAULT_LOOP_TIMEOUT_NS UINT64_C(15000000000)

/* How long any one loop of the model may go on before the run ends with
 * NN_DEADLINE_MISSED. Zero is no limit. */
nn_status nn_execution_set_loop_timeout(nn_execution *execution,
                                        uint64_t nanoseconds);

/* Limits each run; zero, the default, is no limit. A device step that can fall
 * back gets half of the time that is left, so that the CPU has the rest. No
 * step starts after the deadline: the run ends with NN_DEADLINE_MISSED. */
nn_status nn_execution_set_timeout(nn_execution *execution,
                                   uint64_t nanoseconds);
/* Whether later runs are timed, for nn_execution_timing. */
nn_status nn_execution_set_timing(nn_execution *execution, int is_timed);

typedef struct nn_timing {
  uint32_t struct_size;
  uint64_t run_ns;
  uint64_t device_ns; /* of that, in device steps that succeeded, with their
                         copies */
  uint64_t driver_ns; /* of that, in the drivers' `execute` */
} nn_timing;

/* Of the last run, which must have been timed, and have succeeded. */
nn_status nn_execution_timing(const nn_execution *execution, nn_timing *timing);

/* A kernel on the CPU, or a whole step on a device. */
typedef struct nn_profile_event {
  uint32_t struct_size;
  uint32_t step;
  const char *kernel; /* what it computes, or the device's name */
  const char *node;   /* its source node's name; may be empty */
  int64_t operations; /* a multiply-add counts as two; 0 on a device */
  int64_t begin_ns;   /* by CLOCK_MONOTONIC */
  int64_t end_ns;
} nn_profile_event;

typedef void (*nn_profile_callback)(void *user, const nn_profile_event *event);

/* Later runs call `callback` after each event, on the thread that runs them.
 * Null ends that. */
nn_status nn_execution_set_profiler(nn_execution *execution,
                                    nn_profile_callback callback, void *user);

/* NN_OK means that the outputs are right, with or without a fallback. After any
 * other status they are undefined, and the model's state is as it was. */
nn_status nn_execution_run(nn_execution *execution);

/* The output as the last run made it, after NN_OK or NN_OUTPUT_TOO_SMALL.
 * `dims` lasts until the next run. */
nn_status nn_execution_describe_output(const nn_execution *execution,
                                       uint32_t index, nn_tensor_info *info);

/* While `holds` is set, an output that outgrows its buffer is no error, so no
 * run has to be made twice. It stays in the execution's memory. */
nn_status nn_execution_hold_outputs(nn_execution *execution, int holds);
/* Where the last run's output is, whether it fitted or not, unless it is bound
 * to a device's memory. That lasts until the next run, or the output's next
 * binding. */
nn_status nn_execution_get_output(const nn_execution *execution, uint32_t index,
                                  const void **data);

/* A call that fails leaves the state as it was, as does a run that fails. */

/* Returns the model's state to its initial value. */
nn_status nn_execution_reset_state(nn_execution *execution);
/* Of the longest state that grows, such as a key-value cache. */
nn_status nn_execution_state_length(const nn_execution *execution,
                                    int64_t *length);
/* Cuts each state that grows back to `length`. A model that also updates other
 * state from run to run cannot go back, and is refused. */
nn_status nn_execution_truncate_state(nn_execution *execution, int64_t length);
/* Sets `bytes` to the size of the saved state. If that is above `capacity`, it
 * writes nothing and returns NN_OUTPUT_TOO_SMALL. */
nn_status nn_execution_save_state(const nn_execution *execution, void *data,
                                  size_t capacity, size_t *bytes);
/* Takes what a model with states of the same names and types has saved. */
nn_status nn_execution_restore_state(nn_execution *execution, const void *data,
                                     size_t bytes);
/* The same, from one execution straight to another. */
nn_status nn_execution_copy_state(nn_execution *execution,
                                  const nn_execution *source);

/* Any fault but NN_FAULT_PREPARE. It strikes on every run until cleared. */
nn_status nn_execution_inject_fault(nn_execution *execution, nn_fault fault,
                                    uint32_t step);
/* Inherited faults too, but a step that was not prepared stays so. */
nn_status nn_execution_clear_faults(nn_execution *execution);

/* Waits for a run that nn_execution_start began. */
void nn_execution_free(nn_execution *execution);

/* ---- Asynchronous runs ---- */

/* Checks the bindings, and returns. Another thread waits for `dependencies`,
 * runs the execution unless one of them failed, and then fires `event`. Until
 * then the execution is in use. */
nn_status nn_execution_start(nn_execution *execution,
                             const nn_event *const *dependencies,
                             uint32_t dependency_count, nn_event **event);
/* Returns the run's status and error text. Any thread may call it, any number
 * of times. */
nn_status nn_event_wait(const nn_event *event);
/* Waits first. */
void nn_event_free(nn_event *event);

/* ---- Memory ----
 *
 * An execution keeps the memory that is bound to it, so it may be freed early.
 */

/* Maps a range of a file, which must not shrink afterwards. The descriptor may
 * be closed. */
nn_status nn_memory_from_descriptor(int descriptor, uint64_t offset,
                                    size_t bytes, int is_writable,
                                    nn_memory **memory);
/* Holds a tensor like this input or output, whose shape must be static, on the
 * device of the first device step that uses it. It serves one binding of one
 * run at a time, in this compilation. Without such a step it is host memory. */
nn_status nn_memory_on_device(const nn_compilation *compilation,
                              nn_direction direction, uint32_t index,
                              nn_memory **memory);
/* `bytes` is the memory's size. Reading gives NN_DEVICE_LOST if the only copy
 * went with its device, and so does a run that needs it. */
nn_status nn_memory_read(nn_memory *memory, void *destination, size_t bytes);
nn_status nn_memory_write(nn_memory *memory, const void *source, size_t bytes);
/* Where memory from a descriptor is mapped. Null for any other. */
void *nn_memory_address(const nn_memory *memory);
void nn_memory_free(nn_memory *memory);

/* As nn_execution_set_input or _output. Device memory is bound whole. */
nn_status nn_execution_set_memory(nn_execution *execution,
                                  nn_direction direction, uint32_t index,
                                  nn_memory *memory, size_t offset,
                                  size_t bytes);

/* ---- Bursts ----
 *
 * A burst reaches isolated drivers through shared memory, in place of a socket.
 * Any of its compilation's executions may run in it, one at a time. */

#define NN_DEFAULT_BURST_POLL_NS UINT64_C(50000)
#define NN_MAX_BURST_POLL_NS UINT64_C(10000000)

/* Each side polls for `poll_ns` before it sleeps. */
nn_status nn_burst_create(const nn_compilation *compilation, uint64_t poll_ns,
                          nn_burst **burst);
/* As nn_execution_run. */
nn_status nn_burst_run(nn_burst *burst, nn_execution *execution);
void nn_burst_free(nn_burst *burst);

/* ---- The report of the last run, whether or not it succeeded ---- */

typedef enum nn_fallback {
  NN_FALLBACK_NONE = 0,
  NN_FALLBACK_STEP = 1, /* a device's step ran on the CPU, or its absence led to
                           another plan */
  NN_FALLBACK_MODEL = 2 /* the whole model ran again on the CPU */
} nn_fallback;

typedef struct nn_report {
  uint32_t struct_size;
  uint32_t fallback; /* the highest nn_fallback that was used */
  uint32_t step_count;
  uint32_t plan; /* the one that ran, whose steps these are; 0 is the first */
  /* Each device that a better plan lacked, and why. It may be empty, and lasts
   * until the next run. */
  const char *cause;
} nn_report;

typedef enum nn_transport {
  NN_TRANSPORT_DIRECT = 0, /* a call in this process */
  NN_TRANSPORT_SOCKET = 1,
  NN_TRANSPORT_BURST = 2
} nn_transport;

typedef struct nn_step_report {
  uint32_t struct_size;
  uint32_t op_count;
  const char *const *ops;
  const char *device; /* the plan's choice */
  const char
      *ran_on; /* empty if the step was not reached, or did not complete */
  /* Empty if the step went as planned. It lasts until the next run. */
  const char *cause;
  uint32_t status; /* the nn_status of the step's first failure, or NN_OK */
  uint32_t reserved;
  uint32_t transport;  /* the nn_transport to where it ran */
  uint32_t is_checked; /* it ran on its device, and matched the CPU */
  uint32_t cache_use;  /* nn_cache_use */
} nn_step_report;

nn_status nn_execution_report(const nn_execution *execution, nn_report *report);
nn_status nn_execution_report_step(const nn_execution *execution,
                                   uint32_t index, nn_step_report *report);

#ifdef __cplusplus
}
#endif

#endif /* NN_RUNTIME_RUNTIME_H */
