#ifndef NN_RUN_OPTIONS_H
#define NN_RUN_OPTIONS_H

#include "nn/Runtime/runtime.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nn::run {

struct Fault {
  nn_fault kind;
  uint32_t step;
};

inline bool isLibraryName(std::string_view path) {
  return path.ends_with(".so") || path.ends_with(".dll") ||
         path.ends_with(".dylib");
}

struct Options {
  std::string model;
  /// The first if empty.
  std::string entry;
  /// Each is a path, or NAME=PATH.
  std::vector<std::string> inputs;
  std::string outputFolder, dumpFolder;
  bool stopsAtNaN = false;
  /// The files of the first outputs' expected values.
  std::vector<std::string> expectedOutputs;
  double absoluteTolerance = 1e-4, relativeTolerance = 1e-3;
  uint32_t threads = 0;
  uint32_t repeat = 1;
  uint32_t intervalMilliseconds = 0;
  std::optional<uint32_t> loopTimeoutMilliseconds;
  std::vector<Fault> faults;
  bool noFallback = false;
  bool fixedPlan = false;
  bool cpuOnly = false;
  bool isolate = false; ///< Asked for, though it is the default.
  bool inProcess = false;
  std::string driverHost;
  /// Each driver's name and the path of its library.
  std::vector<std::pair<std::string, std::string>> driverLibraries;
  std::optional<uint32_t> stepTimeoutMilliseconds;
  bool checkResults = false; ///< On a fixed share of the runs.
  bool noResultChecks = false;
  std::string cacheFolder;
  std::optional<uint32_t> cacheLimitMegabytes;
  bool burst = false;
  bool profile = false;
  std::string traceFile, reportFile;
  bool json = false;
  bool calibrate = false;
  bool help = false;
  bool version = false;
  /// For nn-compile, each as `--flag` or `--flag=value`, or one more model.
  std::vector<std::string> compilerFlags;

  bool needsProfile() const {
    return profile || !traceFile.empty() || !reportFile.empty();
  }
  bool needsTensors() const { return stopsAtNaN || !dumpFolder.empty(); }
};

extern const char *const usage;

/// Throws Failure.
Options parseOptions(std::span<const std::string> arguments);

} // namespace nn::run

#endif // NN_RUN_OPTIONS_H
