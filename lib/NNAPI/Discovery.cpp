#include "Discovery.h"

#include "Programs.h"

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>

namespace fs = std::filesystem;

namespace nn::nnapi {

static std::vector<fs::path> listFolders() {
  std::vector<fs::path> folders;
  if (std::string own = getSetting("XDG_CONFIG_HOME"); !own.empty())
    folders.emplace_back(own);
  else if (std::string home = getSetting("HOME"); !home.empty())
    folders.emplace_back(home + "/.config");
  folders.insert(folders.end(), {"/etc", getPrefix() / "share"});
  std::string shared = getSetting("XDG_DATA_DIRS");
  std::istringstream list(shared.empty() ? "/usr/local/share:/usr/share"
                                         : shared);
  for (std::string folder; std::getline(list, folder, ':');)
    folders.emplace_back(folder);
  // A file names a library to load, so the working folder must have no say.
  std::erase_if(folders, std::mem_fn(&fs::path::is_relative));
  return folders;
}

/// An earlier folder's file hides those of the same name in later ones.
static std::vector<fs::path> listInstalledFiles() {
  std::map<fs::path, fs::path> byName;
  for (const fs::path &folder : listFolders()) {
    std::error_code error;
    for (fs::directory_iterator file(folder / "nn-mlir/devices.d", error), end;
         !error && file != end; file.increment(error))
      if (file->path().extension() == ".json")
        byName.try_emplace(file->path().filename(), file->path());
  }
  std::vector<fs::path> files;
  files.reserve(byName.size());
  for (const auto &[name, file] : byName)
    files.push_back(file);
  return files;
}

static std::vector<Device> readFile(const fs::path &file) {
  std::vector<Device> devices;
  for (const DeviceFacts &facts : readDeviceList(runCompiler(
           {.flags = {"--query-devices", "--devices=" + file.string()}})))
    devices.push_back({facts});
  // One of a driver's devices may name the library for all.
  for (const Device &naming : devices)
    if (std::string library = naming.getSetting(kLibrarySetting);
        !library.empty())
      for (Device &device : devices)
        if (device.driver == naming.driver &&
            (&device == &naming || device.library.empty()))
          device.library = file.parent_path() / library;
  return devices;
}

/// Opening OpenCL or Vulkan loads each software GPU, which may hold an LLVM.
static bool hasGraphicsHardware() {
  return std::ranges::any_of(
      std::array{"/dev/dri", "/dev/nvidiactl", "/dev/kfd", "/dev/dxg",
                 "/dev/mali0", "/dev/kgsl-3d0", "/dev/galcore", "/dev/nvgpu"},
      [](const char *node) {
        std::error_code ignored;
        return fs::exists(node, ignored);
      });
}

/// They have only what it takes to open them. The rest needs the compiler.
static void addGpus(std::vector<Device> &devices, bool triesAll) {
  for (const char *driver : {"cuda", "opencl", "vulkan"})
    if (triesAll || driver == std::string_view("cuda") || hasGraphicsHardware())
      devices.push_back({{.name = driver,
                          .driver = driver,
                          .options = {"software", "false"}}});
}

static void keepPresent(std::vector<Device> &devices) {
  std::vector<DriverQuestion> questions;
  questions.reserve(devices.size());
  for (const Device &device : devices)
    questions.push_back({device.driver, device.library, device.options});
  std::vector<DriverAnswer> answers = askDrivers(questions);
  std::vector<Device> present;
  for (size_t i = 0; i < devices.size(); ++i) {
    const DriverAnswer &answer = answers[i];
    if (answer.failure.empty())
      present.emplace_back(std::move(devices[i])).version = answer.version;
    else if (!answer.isAbsent)
      log(("device '" + devices[i].name + "' is left out").c_str(),
          answer.failure.c_str());
  }
  devices = std::move(present);
}

static void describeGpus(std::vector<Device> &devices) {
  auto isBare = [](const Device &device) { return device.description.empty(); };
  if (std::ranges::any_of(devices, isBare))
    enter("the built-in GPU drivers", [&] {
      for (const Device &usual : readFile("auto"))
        for (Device &device : devices)
          if (isBare(device) && device.driver == usual.driver) {
            static_cast<DeviceFacts &>(device) = usual;
            device.hasGuessedFigures = true;
          }
    });
  std::erase_if(devices, isBare);
}

/// Empty if the device can stand beside the earlier ones in a compilation.
static std::string findClash(const Device &device,
                             std::span<const Device> earlier) {
  if (device.name == kCpuName || device.name == kReferenceName ||
      std::ranges::count(earlier, device.name, &Device::name))
    return "another device has its name";
  for (const Device &other : earlier)
    if (other.driver == device.driver && other.library != device.library)
      return "device '" + other.name + "' has another library for its driver";
  return {};
}

std::vector<Device> findDevices() {
  std::string setting = getSetting("NN_DEVICES");
  if (setting == "none")
    return {};
  bool searches = setting.empty() || setting == "auto";
  std::vector<Device> found;
  for (const fs::path &file :
       searches ? listInstalledFiles() : std::vector<fs::path>{setting})
    enter(searches ? "an installed device file" : "NN_DEVICES", [&] {
      std::ranges::move(readFile(fs::absolute(file)),
                        std::back_inserter(found));
    });
  if (searches)
    addGpus(found, /*triesAll=*/!setting.empty());
  if (enter("looking for devices", [&] { keepPresent(found); }) !=
      ANEURALNETWORKS_NO_ERROR)
    return {};
  describeGpus(found);

  std::vector<Device> devices;
  for (Device &device : found) {
    // An installed file knows better than a guess.
    if (device.hasGuessedFigures &&
        std::ranges::count(devices, device.driver, &Device::driver))
      continue;
    if (std::string clash = findClash(device, devices); !clash.empty())
      log(("device '" + device.name + "' is left out").c_str(), clash.c_str());
    else
      devices.push_back(std::move(device));
  }
  return devices;
}

} // namespace nn::nnapi
