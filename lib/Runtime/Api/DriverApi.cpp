// The C API that gives a compilation its drivers.

#include "DeviceHandles.h"
#include "Runtime/Device/LocalDriver.h"
#include "Runtime/Drivers/Linked.h"
#include "nn/Runtime/Platform/Utf8Path.h"

using namespace nn::runtime;

/// A restart may come after the application has changed its folder. A bare name
/// stays, since it is searched for.
static std::string anchored(const char *path) {
  return toPath(path).has_parent_path()
             ? std::filesystem::absolute(toPath(path)).string()
             : path;
}

nn_status nn_compilation_set_isolation(nn_compilation *compilation,
                                       const char *host_path) {
  NN_REQUIRE(compilation);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    if (host_path && !*host_path)
      return fail(
          NN_INVALID_ARGUMENT,
          "the host's path is empty: give null for the runtime's own host");
    open.settings().hostPath = host_path ? anchored(host_path) : "";
    open.setIsolating(true);
    return NN_OK;
  });
}

nn_status nn_compilation_set_driver(nn_compilation *compilation,
                                    const char *driver_name,
                                    const nn_driver *driver) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(driver_name);
  NN_REQUIRE(driver);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    NN_TRY(verifyDriver(driver_name, driver));
    open.setDriver(driver_name, driver);
    return NN_OK;
  });
}

nn_status nn_compilation_set_driver_library(nn_compilation *compilation,
                                            const char *driver_name,
                                            const char *path) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(driver_name);
  NN_REQUIRE(path);
  return changeDevices(compilation, [&](DeviceCompilation &open) {
    if (!*path)
      return fail(NN_INVALID_ARGUMENT, "the path of driver '%s' is empty",
                  driver_name);
    open.setDriverLibrary(driver_name, anchored(path));
    return NN_OK;
  });
}
