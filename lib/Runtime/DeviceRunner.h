#ifndef NN_RUNTIME_DEVICERUNNER_H
#define NN_RUNTIME_DEVICERUNNER_H

#include "Compilation.h"
#include "Tensors.h"

namespace nn::runtime {

/// One execution's use of one device: its memory there, and which tensors that
/// memory holds in the current run.
class DeviceRunner {
public:
  DeviceRunner(const Compilation &compilation, uint32_t device,
               Tensors &tensors);
  ~DeviceRunner() { releaseMemory(); }
  DeviceRunner(const DeviceRunner &) = delete;
  DeviceRunner &operator=(const DeviceRunner &) = delete;

  /// Brings the device back if it was lost.
  void beginRun();
  void forgetContents();

  /// Copies in what the device lacks, runs the step, and copies out all but the
  /// resident outputs.
  nn_status run(uint32_t step, nn_fault fault);

  /// Copies to the host those of the step's inputs that are only here.
  nn_status fetchInputs(uint32_t step);

  /// Whether the device was lost with a tensor that this step or a later one
  /// reads.
  bool lostInputsFrom(uint32_t step) const;

private:
  enum class Contents : uint8_t { Stale, SameAsHost, OnlyCopy };

  struct Memory {
    void *handle = nullptr;
    uint64_t capacity = 0;
    Contents contents = Contents::Stale;
  };

  nn_status describeArgument(uint32_t slot, nn_driver_tensor &argument);
  nn_status sendInput(uint32_t slot);
  nn_status collectOutputs(const Step &step);
  void releaseMemory();

  const Compilation &compilation;
  const ModelTables &model;
  uint32_t device;
  Tensors &tensors;
  std::shared_ptr<DeviceSession> session;
  std::vector<Memory> memories; ///< By slot.
  std::vector<nn_driver_tensor> arguments;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICERUNNER_H
