#include "Handles.h"

using namespace nn::runtime;

nn_status nn_compilation_create(const nn_model *model,
                                nn_compilation **compilation) {
  NN_REQUIRE(compilation);
  *compilation = nullptr;
  NN_REQUIRE(model);
  return guarded([&] {
    std::shared_ptr<Compilation> created;
    NN_TRY(createCompilation(model, created));
    *compilation = new nn_compilation{std::move(created)};
    return NN_OK;
  });
}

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
    open.setThreads({worker_count, parallel_for, user});
    return NN_OK;
  });
}

nn_status nn_compilation_disable_device(nn_compilation *compilation,
                                        const char *device_name) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(device_name);
  return whileOpen(compilation, [&](Compilation &open) {
    return open.disableDevice(device_name);
  });
}

nn_status nn_compilation_disable_cpu_features(nn_compilation *compilation,
                                              uint64_t features) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation, [&](Compilation &open) {
    open.settings().cpuFeatures &= ~features;
    return NN_OK;
  });
}

nn_status nn_compilation_inject_fault(nn_compilation *compilation,
                                      nn_fault fault, uint32_t step) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation, [&](Compilation &open) {
    return open.injectFault(fault, step);
  });
}

nn_status nn_compilation_finish(nn_compilation *compilation) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation,
                   [](Compilation &open) { return open.finish(); });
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

void nn_compilation_free(nn_compilation *compilation) { delete compilation; }
