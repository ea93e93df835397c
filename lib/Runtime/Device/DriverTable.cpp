#include "DriverTable.h"

#include "Runtime/Model/AbiStruct.h"

namespace nn::runtime {

nn_status verifyDriver(const char *name, const nn_driver *driver) {
  nn_driver table = readStruct(driver);
  if (table.version == 0 || table.version > NN_DRIVER_VERSION)
    return fail(NN_INVALID_ARGUMENT,
                "driver '%s' has version %u, and this runtime takes 1 to %u",
                name, table.version, NN_DRIVER_VERSION);
  if (!table.describe || !table.open || !table.close || !table.supports ||
      !table.prepare || !table.release_program || !table.allocate ||
      !table.release_memory || !table.copy_to_device ||
      !table.copy_from_device || !table.execute)
    return fail(NN_INVALID_ARGUMENT, "driver '%s' lacks a function", name);
  return NN_OK;
}

} // namespace nn::runtime
