#include "DeviceCompilation.h"

#include "DeviceLanes.h"
#include "Runtime/Device/DriverFactory.h"
#include "nn/Runtime/Device/Faults.h"

#include <utility>

namespace nn::runtime {

void setFault(const ModelTables &model, const Entry &entry, nn_fault fault,
              uint32_t step, std::span<uint8_t> faults) {
  for (size_t i = 0; i < model.steps.size(); ++i)
    if (step == NN_ALL_DEVICE_STEPS ? model.steps[i].isForDevice()
                                    : i == entry.first_step + step)
      faults[i] = fault;
}

nn_status DeviceCompilation::checkSurvivable(nn_fault fault,
                                             uint32_t step) const {
  const FaultKind *kind = findFault(fault);
  if (!kind || !kind->isFatal)
    return NN_OK;
  for (uint32_t i = 0; i < tables.steps.size(); ++i)
    if ((i == step || step == NN_ALL_DEVICE_STEPS) && usesDevice(i) &&
        !devices[tables.steps[i].device].driver.isIsolated)
      return fail(NN_INVALID_ARGUMENT,
                  "the fault '%s' is a real one, and the driver of '%s' runs "
                  "in this process",
                  kind->name, tables.deviceName(tables.steps[i]));
  return NN_OK;
}

DeviceCompilation::~DeviceCompilation() {
  deviceSettings.isClosing = true;
  for (Device &device : devices)
    device.await();
}

nn_status DeviceCompilation::load(const nn_model *source) {
  NN_TRY(Compilation::load(source));
  if (origin.separateWeights)
    tables.header.weights = origin.separateWeights.get();
  deviceSettings.preference = tables.header.preference;
  return guarded([&] {
    deviceSettings.prepareFaults = runFaultByStep =
        std::vector<uint8_t>(tables.steps.size());
    records = std::vector<StepRecord>(tables.steps.size());
    devices = std::vector<Device>(tables.devices.size());
    for (size_t i = 0; i < devices.size(); ++i) {
      devices[i].configure(tables, i, deviceSettings);
      DriverSource &driver = devices[i].driver;
      driver.name = tables.devices[i].driver_name;
      driver.table = tables.devices[i].driver;
      if (!driver.table && origin.findDriver)
        driver.table = origin.findDriver(driver.name);
    }
    return NN_OK;
  });
}

nn_status DeviceCompilation::findDevice(const char *name,
                                        uint32_t &index) const {
  std::string known;
  for (size_t i = 0; i < devices.size(); ++i) {
    if (std::strcmp(tables.devices[i].name, name) == 0) {
      index = i;
      return NN_OK;
    }
    known.append(i ? ", " : "").append(tables.devices[i].name);
  }
  return fail(NN_INVALID_ARGUMENT, "the model has no device '%s' (it has %s)",
              name, known.empty() ? "none" : known.c_str());
}

nn_status DeviceCompilation::disableDevice(const char *name) {
  uint32_t index = 0;
  NN_TRY(findDevice(name, index));
  devices[index].isEnabled = false;
  return NN_OK;
}

nn_status
DeviceCompilation::keepOnlyDevices(std::span<const char *const> names) {
  std::vector<uint8_t> isListed(devices.size());
  for (const char *name : names) {
    if (!name)
      return fail(NN_INVALID_ARGUMENT, "a device's name is null");
    if (std::strcmp(name, cpuName) == 0)
      continue;
    uint32_t index = 0;
    NN_TRY(findDevice(name, index));
    isListed[index] = true;
  }
  for (size_t i = 0; i < devices.size(); ++i)
    devices[i].isEnabled = isListed[i];
  return NN_OK;
}

void DeviceCompilation::setDriverLibrary(const char *name,
                                         const std::string &path) {
  for (Device &device : devices)
    if (std::strcmp(device.driver.name, name) == 0)
      device.driver.pluginPath = path;
}

void DeviceCompilation::setDriver(const char *name, const nn_driver *driver) {
  for (size_t i = 0; i < devices.size(); ++i)
    if (std::strcmp(tables.devices[i].driver_name, name) == 0)
      devices[i].driver = {tables.devices[i].driver_name, driver, ""};
}

void DeviceCompilation::injectFault(nn_fault fault, uint32_t step) {
  setFault(tables, tables.entry(), fault, step,
           fault == NN_FAULT_PREPARE ? deviceSettings.prepareFaults
                                     : runFaultByStep);
}

nn_status DeviceCompilation::startDevices() {
  deviceSettings.cpuFeatures = cpuFeatures;
  deviceSettings.firstDeadline = deadlineAfter(deviceSettings.setUpTimeout);
  return guarded([&] {
    NN_TRY(configureDevices());
    if (timesPlans())
      planRaces = std::make_unique<PlanRaces>(*this, tables.entries.size());
    openDevices();
    if (arePlansFixed || mode == NN_MODE_NO_FALLBACK)
      for (const Entry &entry : tables.entries)
        NN_TRY(fixedPlans.append(findPlanToFix(entry)));
    return NN_OK;
  });
}

bool DeviceCompilation::timesPlans() const {
  auto isFault = [](uint8_t fault) { return fault != NN_FAULT_NONE; };
  return mode == NN_MODE_FALLBACK && !arePlansFixed &&
         deviceSettings.preference != NN_PREFER_LOW_POWER &&
         std::ranges::none_of(runFaultByStep, isFault) &&
         std::ranges::none_of(deviceSettings.prepareFaults, isFault) &&
         std::ranges::any_of(tables.entries, [](const Entry &entry) {
           return entry.flags & NN_ENTRY_TIMED;
         });
}

void DeviceCompilation::openDevices() {
  Device *lastOptional = nullptr;
  for (Device &device : devices) {
    if (!device.isEnabled)
      continue;
    if (device.isOptional())
      device.earlier = std::exchange(lastOptional, &device);
    device.start(/*mayWait=*/!planRaces || device.isRequired);
  }
  // Long enough to hear of a wrong option, or of an absence.
  int64_t patience = deadlineAfter(50 * millisecond);
  for (Device &device : devices)
    if (device.isEnabled && !device.isOptional())
      device.awaitOpening(patience);
}

void DeviceCompilation::awaitDevices() const {
  for (Device &device : devices)
    if (device.isStarting())
      device.start(/*mayWait=*/true);
}

uint32_t DeviceCompilation::findPlanToFix(const Entry &entry) const {
  uint32_t index = 0;
  auto isReady = [&](uint32_t device) {
    return devices[device].isExpected() &&
           (mode == NN_MODE_NO_FALLBACK ||
            !devices[device].lastSession()->findObstacle(
                entry.planList[index]));
  };
  while (index + 1 < entry.planList.size() &&
         !std::ranges::all_of(entry.planList[index].devices, isReady))
    ++index;
  return index;
}

// GNU ld for Windows finds a weak definition only for callers in its own file.
[[gnu::weak]] ModelOrigin findOrigin(const nn_model *) { return {}; }

DeviceCompilation *DeviceCompilation::create(const nn_model *model) {
  return new DeviceCompilation(findOrigin(model));
}

[[gnu::weak]] bool canBeIsolated(const DriverSource &) { return false; }

nn_status DeviceCompilation::configureDevices() {
  for (uint32_t i = 0; i < devices.size(); ++i) {
    DriverSource &driver = devices[i].driver;
    driver.isIsolated = isIsolating && canBeIsolated(driver);
    NN_TRY(devices[i].tolerances.readOverrides(tables.devices[i]));
    if (mode == NN_MODE_CPU_ONLY ||
        !std::ranges::count(tables.steps, int32_t(i), &Step::device))
      devices[i].isEnabled = false;
    for (uint32_t step = 0; step < tables.steps.size(); ++step)
      if (tables.steps[step].device == int32_t(i) &&
          (mode == NN_MODE_NO_FALLBACK || !hasCpuVersion(step)))
        devices[i].isRequired = true;
    // Where the CPU may not step in, a quarantine would only make failure
    // certain.
    HealthPolicy own = policy;
    if (devices[i].isRequired)
      own.failedRuns = 0;
    devices[i].health.configure(tables.devices[i].name, own);
  }
  for (uint32_t step = 0; step < tables.steps.size(); ++step)
    NN_TRY(checkSurvivable(nn_fault(runFaultByStep[step]), step));
  return NN_OK;
}

nn_status DeviceCompilation::checkPrepared(uint32_t step) const {
  auto session = devices[tables.steps[step].device].lastSession();
  return session ? session->checkReady(step) : NN_OK;
}

nn_cache_use DeviceCompilation::cacheUse(uint32_t step) const {
  const Step &planned = tables.steps[step];
  auto session =
      planned.isForDevice() ? devices[planned.device].lastSession() : nullptr;
  return session ? session->cacheUse(step) : NN_CACHE_UNUSED;
}

Lanes *DeviceCompilation::createLanes(const RunParts &parts) const {
  Lanes *lanes = nullptr;
  guarded([&] {
    lanes = new DeviceLanes(*this, parts);
    return NN_OK;
  });
  return lanes;
}

} // namespace nn::runtime
