// The C API for how a compilation treats its devices, and for how they fare.

#include "DeviceHandles.h"

#include <cmath>

using namespace nn::runtime;

nn_status nn_compilation_disable_isolation(nn_compilation *compilation) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    open.setIsolating(false);
    return NN_OK;
  });
}

nn_status nn_compilation_set_devices(nn_compilation *compilation,
                                     const char *const *device_names,
                                     uint32_t count) {
  NN_REQUIRE(compilation);
  if (count > 0)
    NN_REQUIRE(device_names);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    return open.keepOnlyDevices({device_names, count});
  });
}

nn_status nn_compilation_disable_device(nn_compilation *compilation,
                                        const char *device_name) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(device_name);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    return open.disableDevice(device_name);
  });
}

nn_status nn_compilation_fix_plan(nn_compilation *compilation) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    open.fixPlans();
    return NN_OK;
  });
}

nn_status nn_compilation_await_devices(const nn_compilation *compilation) {
  NN_REQUIRE(compilation);
  const DeviceCompilation &finished = devicesOf(compilation);
  NN_TRY(finished.checkFinished());
  return guarded([&] {
    finished.awaitDevices();
    return finished.checkSteps();
  });
}

nn_status nn_compilation_set_priority(nn_compilation *compilation,
                                      nn_priority priority) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    if (uint32_t(priority) > NN_PRIORITY_HIGH)
      return fail(NN_INVALID_ARGUMENT, "%d is not a priority", priority);
    open.settings().priority = priority;
    return NN_OK;
  });
}

nn_status nn_compilation_set_preference(nn_compilation *compilation,
                                        nn_preference preference) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    if (uint32_t(preference) > NN_PREFER_LOW_POWER)
      return fail(NN_INVALID_ARGUMENT, "%d is not a preference", preference);
    open.settings().preference = preference;
    return NN_OK;
  });
}

nn_status nn_compilation_set_timeout(nn_compilation *compilation,
                                     uint64_t nanoseconds) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    open.settings().setUpTimeout = nanoseconds;
    return NN_OK;
  });
}

nn_status nn_compilation_set_step_timeout(nn_compilation *compilation,
                                          uint64_t nanoseconds) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    open.settings().stepTimeout = nanoseconds;
    return NN_OK;
  });
}

nn_status nn_compilation_set_result_checks(nn_compilation *compilation,
                                           double share) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    if (std::isnan(share) || share < 0 || share > 1)
      return fail(NN_INVALID_ARGUMENT,
                  "the share of runs to check must be from 0 to 1, not %g",
                  share);
    open.checks() = {true, share};
    return NN_OK;
  });
}

nn_status nn_compilation_disable_result_checks(nn_compilation *compilation) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    open.checks().areOn = false;
    return NN_OK;
  });
}

nn_status nn_compilation_set_quarantine(nn_compilation *compilation,
                                        uint32_t failed_runs,
                                        uint64_t first_back_off_ns,
                                        uint64_t longest_back_off_ns) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    if (failed_runs > 0 &&
        (first_back_off_ns == 0 || first_back_off_ns > longest_back_off_ns))
      return fail(
          NN_INVALID_ARGUMENT,
          "the first back-off must be from 1 ns to the longest (%" PRIu64
          "), not %" PRIu64,
          longest_back_off_ns, first_back_off_ns);
    HealthPolicy &policy = open.healthPolicy();
    policy.failedRuns = failed_runs;
    policy.firstBackOff = first_back_off_ns;
    policy.longestBackOff = longest_back_off_ns;
    return NN_OK;
  });
}

nn_status nn_compilation_set_device_callback(nn_compilation *compilation,
                                             nn_device_callback callback,
                                             void *user) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    open.healthPolicy().callback = callback;
    open.healthPolicy().user = user;
    return NN_OK;
  });
}

nn_status nn_compilation_device_health(const nn_compilation *compilation,
                                       const char *device_name,
                                       nn_device_health *health) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(device_name);
  NN_REQUIRE(health);
  return guarded([&] {
    const DeviceCompilation &finished = devicesOf(compilation);
    NN_TRY(finished.checkFinished());
    uint32_t device = 0;
    NN_TRY(finished.findDevice(device_name, device));
    return fillStruct(health, finished.device(device).health.describe());
  });
}

nn_status nn_compilation_describe_step(const nn_compilation *compilation,
                                       uint32_t index,
                                       nn_prepared_step_info *info) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(info);
  const DeviceCompilation &finished = devicesOf(compilation);
  NN_TRY(finished.checkFinished());
  const ModelTables &model = finished.model();
  NN_TRY(model.entry().findStep(index));
  NN_TRY(guarded([&] {
    finished.awaitDevices();
    return NN_OK;
  }));
  nn_prepared_step_info step{sizeof step, NN_OK, cpuName, NN_CACHE_UNUSED};
  if (finished.usesDevice(index)) {
    auto session = finished.device(model.steps[index].device).lastSession();
    step.status = session ? session->checkReady(index) : NN_DEVICE_LOST;
    step.cache_use = session ? session->cacheUse(index) : NN_CACHE_UNUSED;
    if (step.status == NN_OK)
      step.device = model.deviceName(model.steps[index]);
  }
  return fillStruct(info, step);
}
