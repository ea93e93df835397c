// The C API for the settings that are not about devices.

#include "Handles.h"

using namespace nn::runtime;

nn_status nn_compilation_set_mode(nn_compilation *compilation, nn_mode mode) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation,
                   [&](Compilation &open) { return open.setMode(mode); });
}

nn_status nn_compilation_set_weights_file(nn_compilation *compilation,
                                          const char *path) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(path);
  return whileOpen(compilation, [&](Compilation &open) {
    return open.setWeightsFile(path);
  });
}

nn_status nn_compilation_set_threads(nn_compilation *compilation,
                                     uint32_t threads) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation, [&](Compilation &open) {
    open.setThreads({.count = threads});
    return NN_OK;
  });
}

nn_status nn_compilation_set_parallel_for(nn_compilation *compilation,
                                          nn_parallel_for parallel_for,
                                          void *user, uint32_t worker_count) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(parallel_for);
  return whileOpen(compilation, [&](Compilation &open) {
    if (worker_count == 0)
      return fail(NN_INVALID_ARGUMENT, "`worker_count` must be at least 1");
    if (isBareMetal && worker_count > 1)
      return fail(NN_INVALID_ARGUMENT,
                  "a model's arena has room for one thread");
    open.setThreads({worker_count, parallel_for, user});
    return NN_OK;
  });
}

nn_status nn_compilation_disable_cpu_features(nn_compilation *compilation,
                                              uint64_t features) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation, [&](Compilation &open) {
    open.disableCpuFeatures(features);
    return NN_OK;
  });
}

nn_status nn_compilation_describe(const nn_compilation *compilation,
                                  nn_compilation_info *info) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(info);
  const Compilation &finished = *compilation->shared;
  NN_TRY(finished.checkFinished());
  return fillStruct(info, {.struct_size = sizeof *info,
                           .threads = finished.threads().count,
                           .variant = finished.variant().name});
}

nn_status nn_execution_set_loop_timeout(nn_execution *execution,
                                        uint64_t nanoseconds) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->cpu.setLoopTimeout(nanoseconds);
    return NN_OK;
  });
}

nn_status nn_execution_set_timeout(nn_execution *execution,
                                   uint64_t nanoseconds) {
  NN_REQUIRE(execution);
  return exclusively(execution, [&] {
    execution->timeout = nanoseconds;
    return NN_OK;
  });
}
