#ifndef NN_RUNTIME_EXECUTION_DIRECT_DIRECTCOMPILATION_H
#define NN_RUNTIME_EXECUTION_DIRECT_DIRECTCOMPILATION_H

#include "Runtime/Device/Tolerances.h"
#include "Runtime/Execution/Compilation.h"
#include "nn/Runtime/driver.h"

namespace nn::runtime {

/// A device whose driver is a table in the program.
struct DirectDevice {
  /// Calls a function of the driver, whose error text becomes the thread's.
  template <typename Function, typename... Arguments>
  nn_status call(Function function, Arguments... arguments) {
    char reason[errorCapacity / 2] = "";
    nn_driver_call driverCall{sizeof driverCall, NN_FAULT_NONE, reason,
                              sizeof reason, 0};
    return noteOutcome(toStatus(function(&driverCall, arguments...)), reason);
  }
  nn_status noteOutcome(nn_status status, std::span<char> reason);

  nn_driver driver{};
  Tolerances tolerances;
  void *handle = nullptr;
  bool isLost = false;
  uint32_t failuresInARow = 0, runsToSkip = 0;
};

/// A compilation for one thread, without a child process or a clock.
class DirectCompilation final : public Compilation {
public:
  struct Program {
    void *handle = nullptr;
    uint32_t runs = 0;
    bool wasWrong = false;
  };

  ~DirectCompilation() override;

  nn_status load(const nn_model *source) override;
  void setDriver(const char *name, const nn_driver &driver);

  bool mayFallBack() const { return mode != NN_MODE_NO_FALLBACK; }
  DirectDevice &device(uint32_t index) const { return devices[index]; }
  DirectDevice &deviceOf(uint32_t step) const {
    return devices[tables.steps[step].device];
  }
  Program &program(uint32_t step) const { return programs[step]; }
  /// Opens the step's device and prepares the step, unless both are done.
  nn_status checkPrepared(uint32_t step) const override;
  Lanes *createLanes(const RunParts &parts) const override;

private:
  nn_status open(uint32_t device) const;
  nn_status prepare(uint32_t step) const;
  void close(uint32_t device) const;

  mutable Array<DirectDevice> devices;
  mutable Array<Program> programs; ///< By step.
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DIRECT_DIRECTCOMPILATION_H
