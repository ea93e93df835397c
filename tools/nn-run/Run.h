#ifndef NN_RUN_RUN_H
#define NN_RUN_RUN_H

#include "Array.h"
#include "Options.h"
#include "Profile.h"

#include <map>

namespace nn::run {

struct StepResult {
  std::string device, ranOn, cause;
  std::vector<std::string> ops;
  nn_transport transport = NN_TRANSPORT_DIRECT;
  bool isChecked = false;
  nn_cache_use cacheUse = NN_CACHE_UNUSED;
};

/// An input or output of the model.
struct Port {
  std::string name, signatureName, type;
  /// Zero if it is not quantised.
  double scale;
  int64_t zeroPoint;
};

/// The last run's outputs and report, and the latency of all runs.
struct Result {
  std::vector<Array> inputs, outputs;
  std::vector<Port> inputPorts, outputPorts;
  nn_fallback fallback = NN_FALLBACK_NONE;
  uint32_t plan = 0;
  /// What kept the run from a better plan.
  std::string cause;
  std::vector<StepResult> steps;
  std::map<std::string, nn_device_health> healthByDevice;
  /// Empty unless the options ask for it.
  Profile profile;
  std::string variant;
  uint32_t threads = 0;
  double minMilliseconds = 0, medianMilliseconds = 0, p99Milliseconds = 0;
  /// Of all threads, for each run.
  double cpuMilliseconds = 0;
  /// From opening the model to its first outputs, less the reading of inputs.
  double firstMilliseconds = 0;
};

/// Throws Failure.
Result runModel(const nn_model *model, const Options &options);

} // namespace nn::run

#endif // NN_RUN_RUN_H
