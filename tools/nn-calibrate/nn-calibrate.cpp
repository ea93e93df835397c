// What `nn-run --calibrate` starts. It times probes through nn-run, and writes
// the figures into a device file. A probe runs alone and in a chain: the
// difference is the op's own time, and the rest is the launch and the copies.

#include "Probes.h"

#include "nn/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include "nn/CodeGen/GPU/GpuBackend.h"
#include "nn/Compiler/Registration.h"
#include <map>

using namespace llvm;
using namespace nn;

/// Probes miss what a split costs the CPU, such as fusion, so a device must win
/// by this much.
constexpr double kCaution = 1.15;
constexpr int kChainLength = 5;

static double round3(double value) {
  return std::stod(formatv("{0:e2}", value).str());
}

/// LLVM's printer would write 0.1 with seventeen digits.
static std::string printJson(const json::Value &value) {
  std::string text = formatv("{0:2}\n", value), shortened;
  raw_string_ostream out(shortened);
  for (StringRef line : split(StringRef(text).rtrim(), '\n')) {
    StringRef last = line.rtrim(',').rsplit(' ').second;
    if (double number = 0; !last.contains('.') || last.getAsDouble(number))
      out << line << "\n";
    else
      out << line.rsplit(' ').first << format(" %.15g", number)
          << (line.ends_with(",") ? ",\n" : "\n");
  }
  return shortened;
}

static Expected<json::Value> readJson(const Twine &path) {
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return createFileError(path, file.getError());
  StringRef text = (*file)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  return json::parse(text);
}

static bool hasTiles(const json::Object &device) {
  return any_of(createDeviceBackends(), [&](const auto &backend) {
    return device.getString("driver") == backend->getDriver() &&
           backend->getKind() == DeviceKind::Gpu;
  });
}

namespace {
/// In microseconds.
struct Times {
  double op, rest;
};

class Calibrator {
public:
  Calibrator(std::string runner, std::string folder,
             ArrayRef<std::string> runOptions)
      : runner(std::move(runner)), folder(std::move(folder)),
        runOptions(runOptions) {}

  /// The compiler's own reader judges the file.
  Error check(StringRef deviceFile) {
    return run(getMemoryProbe().shrunk().write("float32", 1),
               {"--cpu-only", "--devices", deviceFile})
        .takeError();
  }

  Expected<json::Value> measureCpu() {
    for (StringRef type : kProbeTypes) {
      for (const Probe &probe : getProbes()) {
        Expected<std::optional<Times>> times = time(probe, type, nullptr);
        if (!times)
          return times.takeError();
        onCpu[{&probe, type}] = times->value_or(Times()).op;
      }
    }
    json::Object gops;
    for (StringRef type : kProbeTypes)
      gops[type] = round3(getArithmeticProbe().countOperations() / 1e3 /
                          onCpu[{&getArithmeticProbe(), type}]);
    gigabytesPerSecond = 2 * getMemoryProbe().countBytes("float32") / 1e3 /
                         onCpu[{&getMemoryProbe(), "float32"}];
    return json::Object{{"gops", std::move(gops)},
                        {"gb_per_s", round3(gigabytesPerSecond)}};
  }

  /// Replaces the device's figures, unless it takes none of the probes.
  Error measureDevice(json::Object &device) {
    if (Error error = hasTiles(device) ? chooseTile(device) : Error::success())
      return error;
    json::Object &performance = *device.getObject("performance");
    std::optional<Times> fixed;
    std::vector<double> transfers;
    double worst = 0;
    json::Object measured;
    for (StringRef type : kProbeTypes) {
      std::map<StringRef, double> ratios;
      for (const Probe &probe :
           performance.get(type) ? getProbes() : ArrayRef<Probe>()) {
        Expected<std::optional<Times>> times = time(probe, type, &device);
        if (!times)
          return times.takeError();
        if (!*times)
          continue;
        if (Error error =
                fixed ? Error::success()
                      : time(probe.shrunk(), type, &device).moveInto(fixed))
          return error;
        auto [op, rest] = **times;
        Times overhead = fixed.value_or(Times());
        double work = std::max(op - overhead.op, op / 10);
        ratios[probe.op] =
            std::max(ratios[probe.op], kCaution * work / onCpu[{&probe, type}]);
        transfers.push_back((rest - overhead.rest) /
                            (2 * probe.countBytes(type) / 1e6));
      }
      json::Object ops;
      double typeWorst = 0;
      for (auto [op, ratio] : ratios) {
        ops[op] = round3(ratio);
        typeWorst = std::max(typeWorst, ratio);
      }
      worst = std::max(worst, typeWorst);
      if (!ratios.empty())
        measured[type] =
            json::Object{{"time", round3(typeWorst)}, {"ops", std::move(ops)}};
    }
    if (!fixed) {
      errs() << "  it takes no probe, so it keeps its figures\n";
      return Error::success();
    }

    for (auto &[type, value] : performance) {
      json::Object &figures = *value.getAsObject();
      figures["time"] = round3(worst);
      figures.erase("ops");
      if (json::Object *own = measured.getObject(type))
        for (auto &[key, figure] : *own)
          figures[key] = std::move(figure);
    }
    llvm::sort(transfers);
    json::Object &costs = *device.try_emplace("costs", json::Object())
                               .first->second.getAsObject();
    costs["launch_us"] = round3(fixed->rest);
    costs["op_us"] = round3(fixed->op);
    costs["transfer_us_per_mb"] = round3(
        std::max(transfers[transfers.size() / 2], 1e3 / gigabytesPerSecond));
    return Error::success();
  }

private:
  /// Sets a GPU's option for its largest tile, unless the user has.
  Error chooseTile(json::Object &device) {
    // The first tile is the default, which noise must not displace.
    constexpr double margin = 0.95;
    json::Object &options = *device.try_emplace("options", json::Object())
                                 .first->second.getAsObject();
    if (options.get(kGpuTileOption))
      return Error::success();
    StringRef best = kGpuTiles[0];
    double least = INFINITY;
    for (StringRef tile : kGpuTiles) {
      options[kGpuTileOption] = tile;
      Expected<std::optional<Times>> times =
          time(getTileProbe(), "float32", &device, /*repeats=*/5);
      if (!times)
        return times.takeError();
      if (*times && (*times)->op < margin * least) {
        best = tile;
        least = (*times)->op;
      }
    }
    options[kGpuTileOption] = best;
    return Error::success();
  }

  Expected<json::Value> run(std::string model, ArrayRef<StringRef> options) {
    std::string path = folder + "/probe.mlir", report = folder + "/report",
                log = folder + "/log";
    if (Error error =
            writeFiles({{path, std::move(model)}, {report, ""}, {log, ""}}, {}))
      return error;
    SmallVector<StringRef> command{runner, path, "--json"};
    append_range(command, concat<const StringRef>(
                              options, to_vector_of<StringRef>(runOptions)));
    if (sys::ExecuteAndWait(runner, command, std::nullopt,
                            {std::nullopt, report, log}) == 0)
      return readJson(report);
    auto messages = MemoryBuffer::getFile(log);
    return createStringError(messages ? (*messages)->getBuffer().rtrim()
                                      : "nn-run did not start");
  }

  /// Nothing if the device does not take the op. Without one, on the CPU.
  Expected<std::optional<Times>> time(const Probe &probe, StringRef type,
                                      const json::Object *device,
                                      int repeats = 30) {
    json::Array devices;
    if (device) {
      json::Object eager = *device;
      eager["performance"] =
          json::Object{{type, json::Object{{"time", 0.5}, {"power", 0.5}}}};
      devices.push_back(std::move(eager));
    }
    std::string path = folder + "/devices.json";
    json::Value file = json::Object{{"devices", std::move(devices)}};
    if (Error error = writeFiles({{path, formatv("{0}", file)}}, {}))
      return error;

    std::string repeat = "--repeat=" + std::to_string(repeats);
    SmallVector<double> totals;
    for (int length : {1, kChainLength}) {
      Expected<json::Value> result =
          run(probe.write(type, length),
              {"--devices", path, "--policy=per-op", "--no-fallback", repeat});
      if (!result)
        return result.takeError();
      json::Object &report = *result->getAsObject();
      if (device && report.getArray("devices")->empty())
        return std::nullopt;
      totals.push_back(
          1e3 * report.getObject("latency_ms")->getNumber("min").value_or(0));
    }
    // Noise must not make an op look free.
    double op = std::max((totals[1] - totals[0]) / (kChainLength - 1),
                         totals[1] / kChainLength / 100);
    return Times{op, std::max(totals[0] - op, 0.0)};
  }

  std::string runner, folder;
  ArrayRef<std::string> runOptions;
  std::map<std::pair<const Probe *, StringRef>, double> onCpu;
  double gigabytesPerSecond = 0;
};
} // namespace

/// One device for each of the runtime's drivers of real hardware.
static json::Value listBuiltInDevices() {
  json::Object performance;
  for (StringRef type : {"float32", "int8", "uint8", "int32", "bool"})
    performance[type] = json::Object{{"time", 1}, {"power", 1}};
  json::Array devices;
  for (const auto &backend : createDeviceBackends())
    if (std::string driver = backend->getDriver().str();
        backend->isBuiltIn() && backend->getKind() != DeviceKind::Simulator)
      devices.push_back(json::Object{{"name", driver},
                                     {"driver", driver},
                                     {"performance", json::Object(performance)},
                                     {"ops", json::Array{"*"}}});
  return json::Object{{"version", 1}, {"devices", std::move(devices)}};
}

static Error calibrate(Calibrator &calibrator, StringRef deviceFile,
                       StringRef output) {
  json::Value file = listBuiltInDevices();
  if (!deviceFile.empty()) {
    if (sys::fs::equivalent(deviceFile, output))
      return createStringError("the output would replace '" + deviceFile +
                               "', and lose the devices that are absent");
    if (Error error = calibrator.check(deviceFile))
      return error;
    if (Error error = readJson(deviceFile).moveInto(file))
      return error;
  }
  json::Object &machine = *file.getAsObject();
  errs() << "timing the CPU\n";
  json::Value cpu = nullptr;
  if (Error error = calibrator.measureCpu().moveInto(cpu))
    return error;
  machine["cpu"] = std::move(cpu);

  json::Array present;
  for (json::Value &device : *machine.getArray("devices")) {
    errs() << formatv("timing {0}\n", (*device.getAsObject())["name"]);
    if (Error error = calibrator.measureDevice(*device.getAsObject()))
      errs() << "  it is left out: " << toString(std::move(error)) << "\n";
    else
      present.push_back(std::move(device));
  }
  machine["devices"] = std::move(present);
  std::string text = printJson(file);
  if (!output.empty())
    return writeFiles({{output, text}}, {});
  outs() << text;
  return Error::success();
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  cl::OptionCategory options("Options");
  cl::cat ours(options);
  cl::opt<std::string> devices("devices", ours, cl::value_desc("FILE"),
                               cl::desc("The devices to time"));
  cl::opt<std::string> output("o", ours, cl::value_desc("OUT.json"),
                              cl::desc("The device file to write"));
  cl::list<std::string> runOptions("run-option", ours,
                                   cl::desc("An option for each nn-run"));
  cl::HideUnrelatedOptions(options);
  cl::ParseCommandLineOptions(argc, argv, "Does nn-run --calibrate\n");

  SmallString<128> runner(sys::fs::getMainExecutable(argv[0], nullptr)), folder;
  sys::path::remove_filename(runner);
  sys::path::append(runner, "nn-run");
  Error error =
      errorCodeToError(sys::fs::createUniqueDirectory("nn-calibrate", folder));
  if (!error) {
    Calibrator calibrator(runner.str().str(), folder.str().str(), runOptions);
    error = calibrate(calibrator, devices, output);
    error = joinErrors(std::move(error),
                       errorCodeToError(sys::fs::remove_directories(folder)));
  }
  if (!error)
    return 0;
  errs() << "nn-run: error: cannot calibrate: " << toString(std::move(error))
         << "\n";
  return 1;
}
