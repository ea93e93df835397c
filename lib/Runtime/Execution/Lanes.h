#ifndef NN_RUNTIME_EXECUTION_LANES_H
#define NN_RUNTIME_EXECUTION_LANES_H

#include "CpuRunner.h"
#include "Report.h"

namespace nn::runtime {

/// What holds for all steps of a run.
struct RunTerms {
  int64_t deadline = never;
  bool isTimed = false;
};

/// What the launcher and the lanes use of their execution.
struct RunParts {
  Tensors &tensors;
  CpuRunner &cpu;
  Report &report;
  RunTerms &terms;
};

/// The devices' part in an execution, as the launcher sees it. Those of this
/// class have no drivers, and so hold no tensor and start no step.
class Lanes : public Allocated<>, protected RunParts {
public:
  Lanes(const Compilation &compilation, const RunParts &parts)
      : RunParts(parts), base(compilation) {}
  virtual ~Lanes() = default;

  /// Chooses the plan, and begins it in the tensors and the report.
  virtual nn_status beginRun();
  /// After `beginRun`, even if that failed.
  virtual void endRun(nn_status /*outcome*/) {}
  /// After that, when it is known whether the caller gets the outputs.
  virtual void release(bool /*hasOutputs*/) {}
  /// Waits for a run on another thread.
  virtual void awaitRun() {}
  /// The caller has bound a plain buffer to it.
  virtual void unbind(uint32_t /*slot*/) {}

  /// A device that is absent has failed already.
  virtual nn_status injectFault(nn_fault /*fault*/, uint32_t /*step*/) {
    return NN_OK;
  }
  virtual void clearFaults() {}

  // These are for a step whose device is switched on.

  virtual bool isQuarantined(uint32_t /*step*/) const { return false; }
  /// The step's outputs must have their sizes. Unless this fails, `finish`,
  /// `leaveDevices` or `endRun` follows.
  virtual nn_status start(uint32_t step, bool /*overlaps*/) {
    return base.checkPrepared(step);
  }
  virtual bool hasStarted(uint32_t /*step*/) const { return false; }
  virtual nn_status finish(uint32_t /*step*/) { return NN_OK; }
  /// Whether its device was lost with a tensor that is still needed.
  virtual bool lostInputsFrom(uint32_t /*step*/) const { return false; }

  // These keep track of the tensors that devices hold.

  /// Before any step: brings to the host what that needs of its inputs.
  virtual nn_status stage(uint32_t /*step*/, bool /*isOnDevice*/) {
    return NN_OK;
  }
  /// Before the host copies `source` to `slot`.
  virtual nn_status stageCopy(uint32_t /*slot*/, uint32_t /*source*/) {
    return NN_OK;
  }
  /// Makes a loop's next value its argument.
  virtual void carry(uint32_t /*argument*/, uint32_t /*next*/) {}
  /// Before the run starts again on the CPU. It fails if an input was lost.
  virtual nn_status leaveDevices() { return NN_OK; }

protected:
  void beginPlan(uint32_t index);

private:
  const Compilation &base;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_LANES_H
