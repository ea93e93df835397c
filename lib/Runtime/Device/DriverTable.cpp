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

nn_status PayloadOffer::fill(const ModelTables &model, const Step &step,
                             const Payload &payload) {
  NN_TRY(constantList.create(payload.constant_count));
  for (size_t i = 0; i < constantList.size(); ++i)
    constantList[i] = {sizeof(nn_driver_bytes),
                       model.address(payload.constantList[i]),
                       payload.constantList[i].bytes};
  static_cast<nn_driver_payload &>(*this) = {
      .struct_size = sizeof(nn_driver_payload),
      .preference = model.header.preference,
      .data = payload.data,
      .bytes = payload.bytes,
      .scratch_bytes = payload.scratch_bytes,
      .input_count = step.input_count,
      .output_count = step.output_count,
      .constant_count = payload.constant_count,
      .constants = constantList.data(),
      .priority = NN_PRIORITY_MEDIUM};
  return NN_OK;
}

} // namespace nn::runtime
