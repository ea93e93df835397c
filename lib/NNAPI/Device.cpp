#include "Device.h"

#include "Discovery.h"
#include "nn/Formats/NNAPI/Files.h"

#include "nn/Runtime/Platform/Fork.h"

#include <algorithm>
#include <mutex>
#include <set>

std::string ANeuralNetworksDevice::getSetting(std::string_view key) const {
  for (size_t i = 0; i + 1 < settings.size(); i += 2)
    if (settings[i] == key)
      return settings[i + 1];
  return {};
}

namespace nn::nnapi {

namespace {
struct Machine {
  Machine() : devices(findDevices()) {
    devices.push_back({{.name = kCpuName}});
    devices.push_back({{.name = kReferenceName}});
  }

  std::vector<Device> devices;
  runtime::ForkSafeMutex mutex;
  /// Each has its position, plus one, as its number.
  std::vector<std::string> extensions;
};
} // namespace

/// It is never destroyed, as a caller's own destructors may still need it.
static Machine &getMachine() {
  static Machine &machine = *new Machine;
  return machine;
}

Devices getAllDevices() {
  Devices all;
  for (const Device &device : getMachine().devices)
    all.push_back(&device);
  return all;
}

Devices getDefaultDevices() {
  Devices devices = getAllDevices();
  size_t gpuCount = 0;
  std::erase_if(devices, [&](const Device *device) {
    return device->hasGuessedFigures && ++gpuCount > 1;
  });
  return devices;
}

void addDevices(CompilerInput &input, const Devices &devices) {
  std::string list;
  for (const Device *device : devices) {
    if (device->isCpu())
      continue;
    list += (list.empty() ? "" : ", ") + device->description;
    if (!device->library.empty())
      input.flags.push_back("--driver=" + device->driver + "=" +
                            device->library);
  }
  input.devices = "{\"devices\": [" + list + "]}";
}

Devices readDevices(const Device *const *devices, uint32_t count) {
  requireGiven(devices);
  requireData(count > 0, "the list of devices is empty");
  Devices chosen(devices, devices + count), all = getAllDevices();
  for (const Device *device : chosen) {
    requireGiven(device);
    requireData(std::ranges::count(all, device) == 1,
                "a device did not come from ANeuralNetworks_getDevice");
    requireData(std::ranges::count(chosen, device) == 1, "device '",
                device->name, "' is listed twice");
  }
  return chosen;
}

/// Whether it, or an operation of its subgraphs, is one that only drivers know.
static bool needsDriver(const Graph &graph, const Operation &operation,
                        std::set<const Graph *> &visited) {
  for (uint32_t index : operation.inputs)
    if (const Graph *inner = graph.operands[index].subgraph.get();
        inner && visited.insert(inner).second)
      for (const Operation &each : inner->operations)
        if (needsDriver(*inner, each, visited))
          return true;
  return !operation.customName.empty();
}

std::vector<bool> findSupported(const Graph &graph, const Devices &devices) {
  bool hasCpu = std::ranges::any_of(devices, &Device::isCpu);
  std::vector<bool> isSupported;
  for (const Operation &operation : graph.operations) {
    std::set<const Graph *> visited;
    bool isClaimed = std::ranges::any_of(devices, [&](const Device *device) {
      return std::ranges::count(device->claims, operation.customName) ||
             std::ranges::count(device->claims, "*");
    });
    isSupported.push_back(operation.customName.empty()
                              ? hasCpu &&
                                    !needsDriver(graph, operation, visited)
                              : isClaimed);
  }
  if (hasCpu)
    return isSupported;
  // Only the compiler knows which ops an operation becomes.
  File model = writeGraph(graph);
  CompilerInput query{.model = model.bytes, .flags = {"--query-devices"}};
  addDevices(query, devices);
  for (const DeviceFacts &facts : readDeviceList(runCompiler(query)))
    for (size_t i = 0; i < isSupported.size(); ++i)
      if (!std::ranges::count(facts.refusals, i))
        isSupported[i] = true;
  return isSupported;
}

static bool hasExtension(const Device &device, const std::string &extension) {
  return std::ranges::any_of(device.claims, [&](const std::string &claim) {
    return claim == "*" || claim.starts_with(extension + "/");
  });
}

int32_t getExtensionCode(const std::string &extension, uint16_t code) {
  Machine &machine = getMachine();
  requireData(std::ranges::any_of(machine.devices,
                                  [&](const Device &device) {
                                    return hasExtension(device, extension);
                                  }),
              "no device has the extension '", extension, "'");
  std::lock_guard lock(machine.mutex);
  std::vector<std::string> &names = machine.extensions;
  size_t position = std::ranges::find(names, extension) - names.begin();
  requireData(position < INT16_MAX, "there are too many extensions");
  if (position == names.size())
    names.push_back(extension);
  return (position + 1) << 16 | code;
}

/// "name", `separator` and the code within the extension. Empty if it has none.
static std::string spell(int32_t code, const char *separator) {
  if (!isExtension(code))
    return {};
  Machine &machine = getMachine();
  std::lock_guard lock(machine.mutex);
  size_t position = (uint32_t(code) >> 16) - 1;
  return position < machine.extensions.size()
             ? machine.extensions[position] + separator + toText(code & 0xffff)
             : "";
}

std::string getCustomName(int32_t operationType) {
  return operationType == ANEURALNETWORKS_OEM_OPERATION
             ? "OEM_OPERATION"
             : spell(operationType, "/");
}

uint32_t getExtensionElementBytes(int32_t operandType) {
  std::string key = spell(operandType, kOperandSetting);
  if (key.empty())
    return 0;
  for (const Device &device : getMachine().devices)
    if (uint32_t bytes = parseCount(key.c_str(), device.getSetting(key)))
      return bytes;
  return 0;
}

} // namespace nn::nnapi

using namespace nn::nnapi;

int64_t ANeuralNetworks_getRuntimeFeatureLevel() {
  return ANEURALNETWORKS_FEATURE_LEVEL_7;
}

int ANeuralNetworks_getDeviceCount(uint32_t *count) {
  return enter(__func__, [&] {
    requireGiven(count);
    *count = getMachine().devices.size();
  });
}

int ANeuralNetworks_getDevice(uint32_t index, Device **device) {
  return create(__func__, device, [&] {
    std::vector<Device> &devices = getMachine().devices;
    requireData(index < devices.size(), "there is no device ", index);
    return &devices[index];
  });
}

template <typename T, typename Get>
static int describe(const char *function, const Device *device, T *answer,
                    Get get) {
  return enter(function, [&] {
    requireGiven(device, answer);
    *answer = get();
  });
}

int ANeuralNetworksDevice_getName(const Device *device, const char **name) {
  return describe(__func__, device, name, [&] { return device->name.c_str(); });
}

int ANeuralNetworksDevice_getVersion(const Device *device,
                                     const char **version) {
  return describe(__func__, device, version,
                  [&] { return device->version.c_str(); });
}

int ANeuralNetworksDevice_getType(const Device *device, int32_t *type) {
  return describe(__func__, device, type, [&] { return device->type; });
}

int ANeuralNetworksDevice_getFeatureLevel(const Device *device,
                                          int64_t *level) {
  return describe(__func__, device, level,
                  ANeuralNetworks_getRuntimeFeatureLevel);
}

int ANeuralNetworksDevice_getExtensionSupport(const Device *device,
                                              const char *extension,
                                              bool *isSupported) {
  return describe(__func__, device, isSupported, [&] {
    requireGiven(extension);
    return hasExtension(*device, extension);
  });
}

// Each compilation opens its devices itself, and again after a loss.
int ANeuralNetworksDevice_wait(const Device *device) {
  return enter(__func__, [&] { requireGiven(device); });
}
