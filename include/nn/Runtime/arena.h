/* Memory for a target without an operating system, where the runtime uses no
 * heap. docs/targets/cortex-m.md is the manual. */
#ifndef NN_RUNTIME_ARENA_H
#define NN_RUNTIME_ARENA_H

#include "runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the runtime all of its memory, once, before any other call. Each
 * execution needs the <NAME>_ARENA_BYTES of its model's header. */
void nn_set_arena(void *memory, size_t bytes);

/* A model's header gives its counts to this, which adds the runtime's share. */
#define NN_ARENA_BYTES(data_bytes, slots, steps, operands, constants)          \
  (1536 + (data_bytes) + 384 * (slots) + 768 * (steps) + 80 * (operands) +     \
   56 * (constants))

/* The program may define this, as nanoseconds from any start. Without it, time
 * stands still: no timeout passes, and all timings are zero. */
int64_t nn_clock_ns(void);

#ifdef __cplusplus
}
#endif

#endif /* NN_RUNTIME_ARENA_H */
