#include "LocalDriver.h"

#include "Runtime/Model/AbiStruct.h"
#include "Runtime/Platform/ResidentLibrary.h"
#include "Runtime/Support/Error.h"

#include <cstdio>

namespace nn::runtime {

static nn_status loadPlugin(DriverSource &source) {
  const char *path = source.pluginPath.c_str();
  ResidentLibrary library;
  NN_TRY(library.loadDetached(path));
  std::string symbol = std::string("nn_driver_") + source.name;
  source.table = static_cast<const nn_driver *>(library.find(symbol.c_str()));
  return source.table ? NN_OK
                      : fail(NN_DEVICE_UNAVAILABLE, "'%s' exports no %s", path,
                             symbol.c_str());
}

static nn_status checkInTime(int64_t deadline) {
  return hasPassed(deadline) ? fail(NN_DEADLINE_MISSED, "the deadline passed")
                             : NN_OK;
}

/// Every call that can fail goes through here, so that none misses a loss.
template <typename Function, typename... Arguments>
nn_status LocalDriver::call(nn_fault fault, int64_t deadline, Function function,
                            Arguments... arguments) {
  ActiveCalls::Scope scope(activeCalls);
  if (isLost())
    return fail(NN_DEVICE_LOST, "the device was lost");
  char reason[errorCapacity / 2];
  reason[0] = '\0';
  nn_driver_call driverCall{sizeof driverCall, fault, reason, sizeof reason,
                            deadline == never ? 0 : deadline};
  nn_status status = fault == NN_FAULT_LOST ? NN_DEVICE_LOST : NN_DEVICE_FAILED;
  if (fault == NN_FAULT_NONE || actsOutFaults)
    status = toStatus(function(&driverCall, arguments...));
  else
    std::snprintf(reason, sizeof reason, "injected fault");
  if (status == NN_OK)
    return NN_OK;
  if (status == NN_DEVICE_LOST)
    markLost();
  // The launcher sizes every output, so this cannot be the caller's mistake.
  if (status == NN_OUTPUT_TOO_SMALL)
    status = NN_DEVICE_FAILED;
  reason[sizeof reason - 1] = '\0';
  return fail(status, "%s", reason[0] ? reason : describeStatus(status));
}

LocalDriver::~LocalDriver() {
  if (activeCalls.wasCutByFork())
    return;
  for (void *program : programs)
    driver.release_program(device, program);
  if (device)
    driver.close(device);
}

nn_status LocalDriver::open(std::span<const char *const> options,
                            const Limit &limit, DriverIdentity &identity) {
  if (!source.pluginPath.empty())
    NN_TRY(loadPlugin(source));
  if (!source.table)
    return fail(NN_DEVICE_UNAVAILABLE, "there is no driver '%s'", source.name);
  NN_TRY(verifyDriver(source.name, source.table));
  driver = readStruct(source.table);
  nn_driver_info info{};
  info.struct_size = sizeof info;
  driver.describe(&info);
  actsOutFaults = info.flags & NN_DRIVER_ACTS_OUT_FAULTS;
  if (info.cache)
    cache = readStruct(info.cache);
  identity = {info.name ? info.name : source.name,
              info.version ? info.version : "",
              cache.save_program && cache.load_program};

  void *handle = nullptr;
  NN_TRY(call(NN_FAULT_NONE, limit.deadline, driver.open, options.data(),
              uint32_t(options.size() / 2), &handle));
  device = handle;
  return device ? NN_OK : fail(NN_DEVICE_FAILED, "the driver opened no device");
}

nn_status LocalDriver::prepare(const nn_driver_payload &payload, Bytes saved,
                               nn_fault fault, const Limit &limit,
                               void *&program) {
  NN_TRY(checkInTime(limit.deadline));
  ActiveCalls::Scope scope(activeCalls);
  if (!isLost() && !driver.supports(device, &payload))
    return NN_OK;
  programs.reserve(programs.size() + 1);
  void *handle = nullptr;
  if (saved.empty() || !cache.load_program)
    NN_TRY(
        call(fault, limit.deadline, driver.prepare, device, &payload, &handle));
  else
    NN_TRY(call(fault, limit.deadline, cache.load_program, device, &payload,
                saved.data(), saved.size(), &handle));
  if (!handle)
    return fail(NN_DEVICE_FAILED, "the driver prepared no program");
  programs.push_back(program = handle);
  return NN_OK;
}

nn_status LocalDriver::save(void *program, const Limit &limit,
                            std::vector<std::byte> &saved) {
  if (!cache.save_program)
    return fail(NN_DEVICE_FAILED, "the driver saves no programs");
  uint64_t bytes = 0;
  NN_TRY(call(NN_FAULT_NONE, limit.deadline, cache.save_program, device,
              program, nullptr, &bytes));
  saved.resize(bytes);
  return call(NN_FAULT_NONE, limit.deadline, cache.save_program, device,
              program, saved.data(), &bytes);
}

nn_status LocalDriver::allocate(uint64_t bytes, void *&memory) {
  void *handle = nullptr;
  NN_TRY(call(NN_FAULT_NONE, never, driver.allocate, device, bytes, &handle));
  memory = handle;
  return memory ? NN_OK
                : fail(NN_DEVICE_FAILED, "the driver allocated no memory");
}

void LocalDriver::release(void *memory) {
  if (ActiveCalls::Scope scope(activeCalls); !activeCalls.wasCutByFork())
    driver.release_memory(device, memory);
}

nn_status LocalDriver::upload(void *memory, const void *source, uint64_t bytes,
                              uint64_t keptBytes) {
  if (keptBytes > 0 && driver.copy_part_to_device)
    return call(NN_FAULT_NONE, never, driver.copy_part_to_device, device,
                memory, keptBytes,
                static_cast<const std::byte *>(source) + keptBytes,
                bytes - keptBytes);
  return call(NN_FAULT_NONE, never, driver.copy_to_device, device, memory,
              source, bytes);
}

nn_status LocalDriver::download(void *memory, void *destination,
                                uint64_t bytes) {
  return call(NN_FAULT_NONE, never, driver.copy_from_device, device, memory,
              destination, bytes);
}

nn_status LocalDriver::execute(StepCall &step) {
  // No driver is asked to act this one out, so it works with all of them.
  bool corrupts = step.fault == NN_FAULT_CORRUPT;
  int64_t start = step.isTimed ? now() : 0;
  NN_TRY(call(corrupts ? NN_FAULT_NONE : step.fault, step.limit.deadline,
              driver.execute, device, step.program, step.inputs.data(),
              step.outputs.data()));
  step.driverNanoseconds = step.isTimed ? now() - start : 0;
  if (corrupts)
    for (const nn_driver_tensor &output : step.outputs)
      NN_TRY(corrupt(output));
  return checkInTime(step.limit.deadline);
}

/// Flips a high bit of each element, in the device's own memory.
nn_status LocalDriver::corrupt(const nn_driver_tensor &output) {
  if (output.bytes == 0)
    return NN_OK;
  std::vector<uint8_t> values(output.bytes);
  NN_TRY(download(output.memory, values.data(), values.size()));
  size_t width = nn_dtype_bytes(output.dtype);
  for (size_t top = width - 1; top < values.size(); top += width)
    values[top] ^= output.dtype == NN_BOOL ? 1 : 0x40;
  return upload(output.memory, values.data(), values.size(), 0);
}

} // namespace nn::runtime
