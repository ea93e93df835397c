/* What libneuralnetworks.so has beyond Android's functions: a view of the
 * runtime behind it, for tests and monitoring. These too give a ResultCode. */
#ifndef NN_NNAPI_HOOKS_H
#define NN_NNAPI_HOOKS_H

#include "nn/NNAPI/NeuralNetworks.h"
#include "nn/Runtime/runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These need an open compilation. The fault strikes every device step. */
int nn_nnapi_set_mode(ANeuralNetworksCompilation *compilation, nn_mode mode);
int nn_nnapi_inject_fault(ANeuralNetworksCompilation *compilation,
                          nn_fault fault);

/* As nn_execution_report and nn_execution_report_step, for a completed
 * execution that got as far as running. */
int nn_nnapi_report(const ANeuralNetworksExecution *execution,
                    nn_report *report);
int nn_nnapi_report_step(const ANeuralNetworksExecution *execution,
                         uint32_t index, nn_step_report *report);

typedef enum nn_nnapi_counter {
  NN_NNAPI_COMPILED = 0,     /* the times that nn-compile compiled a model */
  NN_NNAPI_CACHE_HITS = 1,   /* those that came from a cache */
  NN_NNAPI_COMPUTATIONS = 2, /* that succeeded */
  NN_NNAPI_OPERATIONS = 3    /* in the main graphs of those computations */
} nn_nnapi_counter;

/* Since the library was loaded. Zero for a number that is no counter. */
uint64_t nn_nnapi_count(nn_nnapi_counter counter);

#ifdef __cplusplus
}
#endif

#endif /* NN_NNAPI_HOOKS_H */
