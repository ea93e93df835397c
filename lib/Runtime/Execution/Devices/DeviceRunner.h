#ifndef NN_RUNTIME_EXECUTION_DEVICES_DEVICERUNNER_H
#define NN_RUNTIME_EXECUTION_DEVICES_DEVICERUNNER_H

#include "DeviceCompilation.h"
#include "Memory.h"
#include "Runtime/Execution/Report.h"
#include "Runtime/Execution/Tensors.h"
#include "Runtime/Support/Error.h"

namespace nn::runtime {

/// A channel to a device, which is of use only in the session that opened it.
struct Endpoint {
  std::optional<uint64_t> pollNanoseconds; ///< A burst has them.
  std::shared_ptr<DeviceSession> session;
  std::unique_ptr<Channel> channel;
};

/// One execution's use of one device: its memory there, and which tensors that
/// memory holds in the current run.
class DeviceRunner {
public:
  /// Which of a step's outputs come to the host, beyond those that it needs.
  enum class Downloads { Needed, Floats, All };

  DeviceRunner(const DeviceCompilation &compilation, uint32_t device,
               Tensors &tensors);
  ~DeviceRunner() { releaseMemory(); }
  DeviceRunner(const DeviceRunner &) = delete;
  DeviceRunner &operator=(const DeviceRunner &) = delete;

  /// Brings the device back if it was lost, unless it is quarantined. That
  /// may take half of the time until `runDeadline`, if the run `mayWait`.
  /// `burst` may be null.
  void beginRun(Endpoint *burst, int64_t runDeadline, bool mayWait);
  /// Null if the device can take its steps of the plan.
  const char *findObstacle(const Plan &plan);
  /// Uses the caller's memories on this device in place of its own, until the
  /// run ends.
  nn_status borrow(const BoundMemories &bound);
  /// Copies to the host the borrowed inputs that are only here.
  nn_status fetchBorrowedInputs();
  /// Gives back what it borrowed, and tells the device's health how the run
  /// went.
  void endRun();
  void forgetContents();

  bool isQuarantined() const {
    return admission == DeviceHealth::Admission::Quarantined;
  }
  bool hasFailed() const { return firstFailure[0]; }
  bool mayHoldTensors() const { return hasRunAStep || hasBorrowed; }
  /// Fails with the reason why the step cannot be launched here, if any.
  nn_status checkReady(uint32_t step);
  /// Copies in what the device lacks, runs the step, and copies out its
  /// outputs. Of `call`, the caller sets the fault, the limit and the timing.
  nn_status run(uint32_t step, StepCall &call, Downloads downloads);
  /// Counts the thread's error against the device, unless it is the caller's
  /// mistake. Returns `status`.
  nn_status countFailure(nn_status status);
  /// Once the step's outputs are wrong here, or are to be computed afresh.
  void forgetOutputs(uint32_t step);
  void forget(uint32_t slot) { memories[slot].contents = Contents::Stale; }
  /// Makes a loop's next value its argument, with no copy if it stays here.
  void carry(uint32_t argument, uint32_t next);
  CheckHistory &history(uint32_t step) { return session->history(step); }
  bool hasRunInSession(uint32_t step) const { return session->hasRun(step); }
  bool isIsolated() const { return owner.driver.isIsolated; }

  /// Copies to the host those of the step's inputs that are only here.
  nn_status fetch(uint32_t slot);
  nn_status fetchInputs(uint32_t step);
  /// Only those that a shape function may read.
  nn_status fetchSizes(uint32_t step);
  nn_status fetchOutputs(uint32_t step);

  /// Whether the device was lost with a tensor that this step or a later one
  /// reads, or with one of the model's outputs.
  bool lostInputsFrom(uint32_t step) const;

private:
  enum class Contents : uint8_t { Stale, SameAsHost, OnlyCopy };

  struct Place {
    void *handle = nullptr;
    uint64_t capacity = 0;
    Contents contents = Contents::Stale;
    Memory *lender = nullptr;
    /// Of a state, which stays here from run to run.
    uint64_t revision = 0, heldBytes = 0;
  };

  nn_status describeArgument(uint32_t slot, nn_driver_tensor &argument);
  bool staysHere(uint32_t slot) const;
  nn_status sendInput(uint32_t slot);
  nn_status launch(uint32_t index, StepCall &call, Downloads downloads);
  nn_status connect();
  nn_status collectOutputs(const Step &step);
  void releaseMemory();

  Device &owner;
  const ModelTables &model;
  uint32_t device;
  Tensors &tensors;
  std::shared_ptr<DeviceSession> session;
  std::vector<Place> memories; ///< By slot.
  std::vector<nn_driver_tensor> arguments;
  std::vector<uint8_t> isDownloaded; ///< By output of the current step.
  Endpoint ownEndpoint;

  // Of the current run.
  Endpoint *endpoint = nullptr;
  DeviceHealth::Admission admission = DeviceHealth::Admission::Healthy;
  /// The session's loss has counted against the device already.
  bool isLossKnown = false;
  bool hasBorrowed = false;
  bool hasRunAStep = false;
  char firstFailure[errorCapacity / 2] = "";
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_DEVICES_DEVICERUNNER_H
