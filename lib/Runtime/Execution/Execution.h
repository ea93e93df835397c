#ifndef NN_RUNTIME_EXECUTION_EXECUTION_H
#define NN_RUNTIME_EXECUTION_EXECUTION_H

#include "Bindings.h"
#include "Lanes.h"
#include "Runtime/Support/Shared.h"
#include "States.h"

namespace nn::runtime {

/// The memory, bindings and report for any number of runs, one at a time.
struct Execution : Allocated<> {
  explicit Execution(const Compilation &finished);
  ~Execution();
  /// Before any other use.
  nn_status allocate();

  /// Sets `isInUse`, which the caller then clears.
  nn_status claim() const;
  void forgetLastRun();
  nn_status setEntry(const char *name);
  const Entry &entry() const { return *tensors.entry; }
  nn_status run();

  Shared<const Compilation> compilation;
  const ModelTables &model;
  Tensors tensors;
  States states;
  Bindings bindings;
  Report report;
  CpuRunner cpu;
  RunTerms terms;
  std::unique_ptr<Lanes> lanes;
  uint64_t timeout = 0; ///< In nanoseconds, for each run; zero is none.
  bool hasTiming = false;
  bool hasRun = false;
  bool hasOutputShapes = false;
  /// Turns two threads' use of one execution into an error.
  mutable std::atomic<bool> isInUse = false;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_EXECUTION_H
