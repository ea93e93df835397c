#ifndef NN_RUNTIME_EXECUTION_COMPILATION_H
#define NN_RUNTIME_EXECUTION_COMPILATION_H

#include "Runtime/Model/ModelTables.h"
#include "Runtime/Platform/Mapping.h"

#include <atomic>
#include <optional>

namespace nn::runtime {

class Lanes;
class ThreadPool;
struct RunParts;

struct ThreadOptions {
  uint32_t count = 0; ///< Zero for the pool's size, until `finish`.
  nn_parallel_for parallelFor = nullptr;
  void *user = nullptr;
};

/// A model with its CPU code chosen. This class has no drivers, so its devices
/// are all absent. A program that has any links a subclass. Once it is
/// finished, threads may share it.
class Compilation : public Allocated<> {
public:
  virtual ~Compilation() = default;

  virtual nn_status load(const nn_model *source);

  nn_status checkOpen() const;
  nn_status checkFinished() const;

  // ---- While open ----

  nn_status setMode(nn_mode newMode);
  nn_status setWeightsFile(const char *path);
  void setThreads(ThreadOptions options) { threadOptions = options; }
  void disableCpuFeatures(uint64_t features) { cpuFeatures &= ~features; }
  virtual void injectFault(nn_fault /*fault*/, uint32_t /*step*/) {}
  nn_status finish();

  // ---- Once finished ----

  const ModelTables &model() const { return tables; }
  const CpuVariant &variant() const { return *chosenVariant; }
  const Region &region(uint32_t step) const {
    return chosenVariant->regionList[step];
  }
  const ThreadOptions &threads() const { return threadOptions; }
  /// Null if runs take no threads of the runtime's.
  ThreadPool *pool() const { return sharedPool; }

  /// Whether the step is for a device that is switched on.
  bool usesDevice(uint32_t step) const {
    const Step &planned = tables.steps[step];
    return planned.isForDevice() && isEnabled(planned.device);
  }
  virtual bool isEnabled(uint32_t /*device*/) const {
    return mode != NN_MODE_CPU_ONLY;
  }
  bool hasCpuVersion(uint32_t step) const {
    return region(step).run || !tables.steps[step].isForDevice();
  }
  std::optional<uint32_t> fixedPlan(const Entry &entry) const {
    return fixedPlans.empty()
               ? std::nullopt
               : std::optional(fixedPlans[&entry - tables.entries.data()]);
  }

  /// Fails with the reason why the step's device cannot take it, as far as is
  /// known by now.
  virtual nn_status checkPrepared(uint32_t step) const;
  /// Fails if a step can run neither on its device nor on the CPU.
  nn_status checkSteps() const;
  /// Null if the CPU may take over after this failure of the step. Otherwise,
  /// what to add to the error, which may be empty.
  const char *whyNoFallback(uint32_t step, nn_status failure) const;
  virtual nn_cache_use cacheUse(uint32_t /*step*/) const {
    return NN_CACHE_UNUSED;
  }

  /// For a new execution, which owns them. Null if there is no memory.
  virtual Lanes *createLanes(const RunParts &parts) const;

  mutable std::atomic<uint32_t> owners = 0;

protected:
  virtual nn_status startDevices() { return NN_OK; }

  ModelTables tables;
  nn_mode mode = NN_MODE_FALLBACK;
  uint64_t cpuFeatures = 0;
  Array<uint32_t> fixedPlans; ///< By entry, or empty.

private:
  enum class State { Open, Finished, Invalid };

  nn_status findWeights();
  nn_status chooseVariant();
  nn_status chooseThreads();
  nn_status checkStep(uint32_t step) const;

  Mapping separateWeights;
  State state = State::Open;
  ThreadOptions threadOptions;
  ThreadPool *sharedPool = nullptr;
  const CpuVariant *chosenVariant = nullptr;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_COMPILATION_H
