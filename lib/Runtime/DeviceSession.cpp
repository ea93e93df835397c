#include "DeviceSession.h"

#include "CpuFeatures.h"
#include "Error.h"

#include <cstdio>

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

/// Every call that can fail goes through here, so that none misses a loss.
template <typename Function, typename... Arguments>
nn_status DeviceSession::call(const char *action, nn_fault fault,
                              Function function, Arguments... arguments) {
  if (lost)
    return fail(NN_DEVICE_LOST, "the device was lost");
  char reason[errorCapacity / 2];
  reason[0] = '\0';
  nn_driver_call driverCall{sizeof driverCall, fault, reason, sizeof reason};
  nn_status status = fault == NN_FAULT_LOST ? NN_DEVICE_LOST : NN_DEVICE_FAILED;
  if (fault == NN_FAULT_NONE || driverActsOutFaults)
    status = toStatus(function(&driverCall, arguments...));
  else
    std::snprintf(reason, sizeof reason, "injected fault");
  if (status == NN_OK)
    return NN_OK;
  if (status == NN_DEVICE_LOST)
    lost = true;
  reason[sizeof reason - 1] = '\0';
  return fail(status, "%s: %s", action,
              reason[0] ? reason : describeStatus(status));
}

// It delegates so that the destructor runs if the body throws.
DeviceSession::DeviceSession(const ModelTables &model, uint32_t deviceIndex,
                             const nn_driver *table, uint64_t cpuFeatures,
                             std::span<const uint8_t> prepareFaults)
    : DeviceSession(model.steps.size()) {
  nn_status opened = open(model.devices[deviceIndex], table);
  for (uint32_t i = 0; i < model.steps.size(); ++i) {
    if (model.steps[i].device != int32_t(deviceIndex))
      continue;
    Program &program = programs[i];
    program.failure = opened != NN_OK ? opened
                                      : prepare(model, i, cpuFeatures,
                                                nn_fault(prepareFaults[i]));
    if (program.failure != NN_OK)
      program.cause = nn_last_error();
  }
}

DeviceSession::~DeviceSession() {
  for (Program &program : programs)
    if (program.handle)
      driver.release_program(device, program.handle);
  if (device)
    driver.close(device);
}

nn_status DeviceSession::open(const nn_device &description,
                              const nn_driver *table) {
  if (!table)
    return fail(NN_DEVICE_UNAVAILABLE,
                "the program has no driver '%s': give it one with "
                "nn_compilation_set_driver",
                description.driver_name);
  NN_TRY(verifyDriver(description.driver_name, table));
  driver = readStruct(table);
  nn_driver_info info{};
  info.struct_size = sizeof info;
  driver.describe(&info);
  driverActsOutFaults = info.flags & NN_DRIVER_ACTS_OUT_FAULTS;

  void *handle = nullptr;
  NN_TRY(call("cannot open the device", NN_FAULT_NONE, driver.open,
              description.options, description.option_count, &handle));
  device = handle;
  return device ? NN_OK : fail(NN_DEVICE_FAILED, "the driver opened no device");
}

nn_status DeviceSession::prepare(const ModelTables &model, uint32_t index,
                                 uint64_t cpuFeatures, nn_fault fault) {
  const Step &step = model.steps[index];
  uint64_t missingFeatures = 0;
  for (const Payload &payload : step.payloadList) {
    missingFeatures = payload.cpu_features & ~cpuFeatures;
    if (missingFeatures)
      continue;
    std::vector<nn_driver_bytes> constants(payload.constant_count);
    for (uint32_t i = 0; i < payload.constant_count; ++i)
      constants[i] = {sizeof(nn_driver_bytes),
                      model.address(payload.constantList[i]),
                      payload.constantList[i].bytes};
    nn_driver_payload offer{.struct_size = sizeof offer,
                            .preference = model.header.preference,
                            .data = payload.data,
                            .bytes = payload.bytes,
                            .scratch_bytes = payload.scratch_bytes,
                            .input_count = step.input_count,
                            .output_count = step.output_count,
                            .constant_count = payload.constant_count,
                            .constants = constants.data()};
    if (!driver.supports(device, &offer))
      continue;
    void *handle = nullptr;
    NN_TRY(call("cannot prepare the step", fault, driver.prepare, device,
                &offer, &handle));
    programs[index].handle = handle;
    return handle ? NN_OK
                  : fail(NN_DEVICE_FAILED, "the driver prepared no program");
  }
  if (missingFeatures)
    return fail(NN_DEVICE_UNAVAILABLE, "the step's payload needs a CPU with %s",
                cpuFeatureNames(missingFeatures).c_str());
  return fail(NN_DEVICE_UNAVAILABLE,
              "the driver supports none of the step's %u payloads",
              step.payload_count);
}

nn_status DeviceSession::checkReady(uint32_t step) const {
  const Program &program = programs[step];
  if (program.failure != NN_OK)
    return fail(program.failure, "%s", program.cause.c_str());
  return lost ? fail(NN_DEVICE_LOST, "the device was lost") : NN_OK;
}

nn_status DeviceSession::allocate(uint64_t bytes, void *&memory) {
  void *handle = nullptr;
  NN_TRY(call("cannot allocate device memory", NN_FAULT_NONE, driver.allocate,
              device, bytes, &handle));
  memory = handle;
  return memory ? NN_OK
                : fail(NN_DEVICE_FAILED, "the driver allocated no memory");
}

void DeviceSession::release(void *memory) {
  if (memory)
    driver.release_memory(device, memory);
}

nn_status DeviceSession::upload(void *memory, const void *source,
                                uint64_t bytes) {
  if (bytes == 0)
    return NN_OK;
  return call("cannot copy to the device", NN_FAULT_NONE, driver.copy_to_device,
              device, memory, source, bytes);
}

nn_status DeviceSession::download(void *memory, void *destination,
                                  uint64_t bytes) {
  if (bytes == 0)
    return NN_OK;
  return call("cannot copy from the device", NN_FAULT_NONE,
              driver.copy_from_device, device, memory, destination, bytes);
}

nn_status DeviceSession::execute(uint32_t step, nn_fault fault,
                                 const nn_driver_tensor *inputs,
                                 const nn_driver_tensor *outputs) {
  return call("cannot execute the step", fault, driver.execute, device,
              programs[step].handle, inputs, outputs);
}

} // namespace nn::runtime
