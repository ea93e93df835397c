#include "DirectCompilation.h"

#include "DirectLanes.h"
#include "Runtime/Device/DriverTable.h"

namespace nn::runtime {

nn_status DirectDevice::noteOutcome(nn_status status, std::span<char> reason) {
  if (status == NN_OK)
    return NN_OK;
  isLost |= status == NN_DEVICE_LOST;
  reason.back() = '\0';
  // The launcher sizes every output, so this cannot be the caller's mistake.
  if (status == NN_OUTPUT_TOO_SMALL)
    status = NN_DEVICE_FAILED;
  return fail(status, "%s", reason[0] ? reason.data() : describeStatus(status));
}

DirectCompilation::~DirectCompilation() {
  for (uint32_t device = 0; device < devices.size(); ++device)
    close(device);
}

nn_status DirectCompilation::load(const nn_model *source) {
  NN_TRY(Compilation::load(source));
  NN_TRY(programs.create(tables.steps.size()));
  NN_TRY(devices.create(tables.devices.size()));
  for (size_t i = 0; i < devices.size(); ++i)
    NN_TRY(devices[i].tolerances.readOverrides(tables.devices[i]));
  return NN_OK;
}

void DirectCompilation::setDriver(const char *name, const nn_driver &driver) {
  for (size_t i = 0; i < devices.size(); ++i)
    if (std::strcmp(tables.devices[i].driver_name, name) == 0)
      devices[i].driver = readStruct(&driver);
}

nn_status DirectCompilation::checkPrepared(uint32_t step) const {
  DirectDevice &device = deviceOf(step);
  if (!device.driver.open)
    return Compilation::checkPrepared(step);
  if (device.isLost)
    close(tables.steps[step].device);
  if (!device.handle)
    NN_TRY(explain("cannot open the device", open(tables.steps[step].device)));
  return programs[step].handle
             ? NN_OK
             : explain("cannot prepare the step", prepare(step));
}

nn_status DirectCompilation::open(uint32_t index) const {
  const nn_device &declared = tables.devices[index];
  Array<const char *> options;
  for (size_t i = 0; i < size_t(2) * declared.option_count; ++i)
    if (!std::string_view(declared.options[i - i % 2])
             .starts_with(tolerancePrefix))
      NN_TRY(options.append(declared.options[i]));
  DirectDevice &device = devices[index];
  void *handle = nullptr;
  NN_TRY(device.call(device.driver.open, options.data(),
                     uint32_t(options.size() / 2), &handle));
  device.handle = handle;
  return handle ? NN_OK : fail(NN_DEVICE_FAILED, "the driver opened no device");
}

nn_status DirectCompilation::prepare(uint32_t index) const {
  const Step &step = tables.steps[index];
  DirectDevice &device = deviceOf(index);
  for (const Payload &payload : step.payloadList) {
    PayloadOffer offer{};
    NN_TRY(offer.fill(tables, step, payload));
    if (!device.driver.supports(device.handle, &offer))
      continue;
    void *handle = nullptr;
    NN_TRY(device.call(device.driver.prepare, device.handle, &offer, &handle));
    programs[index].handle = handle;
    programs[index].runs = 0;
    if (handle)
      return NN_OK;
  }
  return fail(NN_DEVICE_UNAVAILABLE, "the driver takes no form of it");
}

void DirectCompilation::close(uint32_t index) const {
  DirectDevice &device = devices[index];
  for (size_t step = 0; step < programs.size(); ++step)
    if (tables.steps[step].device == int32_t(index) && programs[step].handle)
      device.driver.release_program(
          device.handle, std::exchange(programs[step].handle, nullptr));
  if (device.handle)
    device.driver.close(std::exchange(device.handle, nullptr));
  device.isLost = false;
}

Lanes *DirectCompilation::createLanes(const RunParts &parts) const {
  return new DirectLanes(*this, parts);
}

} // namespace nn::runtime
