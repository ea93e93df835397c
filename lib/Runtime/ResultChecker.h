#ifndef NN_RUNTIME_RESULTCHECKER_H
#define NN_RUNTIME_RESULTCHECKER_H

#include "CpuRunner.h"
#include "DeviceRunner.h"

namespace nn::runtime {

/// Compares device steps with their CPU versions: until a step has matched in
/// its session, and then on a share of its runs.
class ResultChecker {
public:
  ResultChecker(const Compilation &compilation, Tensors &tensors,
                CpuRunner &cpu);

  bool isDue(uint32_t step, DeviceRunner &device);
  /// The step has just run on the device, and its inputs and outputs are all on
  /// the host. The outputs stay the device's, so that a check changes no
  /// result.
  nn_status check(uint32_t step, DeviceRunner &device);

private:
  nn_status compareWithCpu(uint32_t step);

  const Compilation &compilation;
  const ModelTables &model;
  Tensors &tensors;
  CpuRunner &cpu;
  GrowingBuffer deviceResults;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_RESULTCHECKER_H
