#include "CompilationApi.h"
#include "HostedDriver.h"

using namespace nn::runtime;

nn_status nn_compilation_set_isolation(nn_compilation *compilation,
                                       const char *host_path) {
  NN_REQUIRE(compilation);
  return whileOpen(compilation, [&](Compilation &open) {
    if (host_path && !*host_path)
      return fail(
          NN_INVALID_ARGUMENT,
          "the host's path is empty: give null to search for nn-driver-host");
    open.settings().hostPath = host_path ? host_path : "";
    open.settings().isolate = makeHostedDriver;
    return NN_OK;
  });
}
