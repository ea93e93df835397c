#ifndef ONEDNN_STEP_H
#define ONEDNN_STEP_H

#include "Program.h"

#include <mutex>
#include <optional>

namespace onednn {

/// A prepared step. oneDNN's primitives have fixed shapes, so one with dynamic
/// sizes is compiled when it runs, and again whenever they change.
class Step {
public:
  Step(const nn_driver_payload &payload, const dnnl::engine &engine);
  void run(const nn_driver_tensor *inputs, const nn_driver_tensor *outputs);

private:
  dnnl::engine engine;
  Graph graph;
  /// Only a dynamic step needs them after `prepare`.
  std::vector<std::string> constantCopies;
  std::mutex mutex;
  std::optional<Program> program;
  Dims programSizes;
};

} // namespace onednn

#endif // ONEDNN_STEP_H
