// The C API for drivers, on a target without an operating system.

#include "Handles.h"
#include "Runtime/Device/DriverTable.h"
#include "Runtime/Execution/Direct/DirectCompilation.h"

using namespace nn::runtime;

Compilation *nn::runtime::newCompilation(const nn_model *) {
  return new DirectCompilation;
}

nn_status nn_compilation_set_driver(nn_compilation *compilation,
                                    const char *driver_name,
                                    const nn_driver *driver) {
  NN_REQUIRE(compilation);
  NN_REQUIRE(driver_name);
  NN_REQUIRE(driver);
  return whileOpen(compilation, [&](Compilation &open) {
    NN_TRY(verifyDriver(driver_name, driver));
    static_cast<DirectCompilation &>(open).setDriver(driver_name, *driver);
    return NN_OK;
  });
}
