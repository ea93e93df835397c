#ifndef NN_RUNTIME_EXECUTION_DEVICES_RESULTCOMPARATOR_H
#define NN_RUNTIME_EXECUTION_DEVICES_RESULTCOMPARATOR_H

#include "DeviceCompilation.h"
#include "Runtime/Execution/CpuRunner.h"

namespace nn::runtime {

/// Compares a device's outputs with the step's CPU version, which it runs in
/// memory of its own. ResultComparator.cpp opens with the method.
class ResultComparator {
public:
  enum class Verdict {
    Right,
    /// They differ through NaNs or infinities, as a right device's may.
    Inconclusive,
    /// Rounding or a tie may explain it, but they differ too much to be used.
    TooFar,
    Wrong
  };

  ResultComparator(const DeviceCompilation &compilation, Tensors &tensors,
                   CpuRunner &cpu)
      : compilation(compilation), model(compilation.model()), tensors(tensors),
        cpu(cpu) {}

  /// Makes room for the step's outputs at their current sizes.
  nn_status makeRoom(uint32_t step);
  /// After `makeRoom`, with the step's inputs on the host.
  nn_status computeExpected(uint32_t step);
  /// After that, with the device's outputs on the host. Unless they are right,
  /// the thread's error text names an element. Without `weighsRounding`, only
  /// the tolerance counts.
  Verdict compare(uint32_t step, bool weighsRounding);

private:
  /// Stand-ins for a step's inputs or outputs.
  class Copies {
  public:
    /// Their contents are undefined. False if there is no memory.
    bool layOut(std::span<const uint32_t> slots, const Tensors &originals);
    nn_tensor *data() { return tensors.data(); }
    nn_tensor &operator[](size_t index) { return tensors[index]; }

  private:
    std::vector<nn_tensor> tensors;
    GrowingBuffer memory;
  };

  /// An element that is further from the CPU's than the tolerance.
  struct Outlier {
    size_t index;
    uint32_t output;
    bool isInconclusive;
    bool isTooFar = false;
  };

  Elements elementsOf(uint32_t slot, const void *data) const {
    return {model.slots[slot].dtype, data, uint64_t(tensors.bytes(slot))};
  }
  Elements elementsOf(uint32_t slot) const {
    return elementsOf(slot, tensors.data(slot));
  }
  void findOutliers(const Step &step);
  bool runTrial(uint32_t step, uint32_t trial);
  void perturb(const Step &step, uint32_t input, uint32_t trial);
  bool compoundsLevels(const Step &step) const;
  bool canPerturb(const Step &step, uint32_t slot) const;
  Number findWidestMove(const Step &step, uint32_t output);
  void explainOutliers(const Step &step);
  bool mayBeTied(uint32_t step) const;

  const DeviceCompilation &compilation;
  const ModelTables &model;
  Tensors &tensors;
  CpuRunner &cpu;
  Copies expected, trialInputs, trialOutputs;
  std::vector<Outlier> outliers;
  std::vector<ErrorBound> errorBounds; ///< By output.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_RESULTCOMPARATOR_H
