#ifndef NN_RUNTIME_EXECUTION_EXECUTION_H
#define NN_RUNTIME_EXECUTION_EXECUTION_H

#include "Bindings.h"
#include "Launcher.h"

#include "States.h"
#include <thread>

namespace nn::runtime {

/// The memory, bindings and report for any number of runs, one at a time.
struct Execution {
  explicit Execution(std::shared_ptr<const Compilation> shared);
  ~Execution() { joinWorker(); }

  /// Sets `isInUse`, which the caller then clears.
  nn_status claim() const;
  void forgetLastRun();
  void joinWorker() {
    if (worker.joinable())
      worker.join();
  }
  nn_status setEntry(const char *name);
  const Entry &entry() const { return *tensors.entry; }
  BoundMemories &memories() {
    return memoriesByEntry[tensors.entry - model.entries.data()];
  }
  nn_status run(std::span<Endpoint> burst = {});

  std::shared_ptr<const Compilation> compilation;
  const ModelTables &model;
  Tensors tensors;
  States states;
  Bindings bindings;
  std::vector<BoundMemories> memoriesByEntry;
  Report report;
  Launcher launcher;
  std::thread worker; ///< Of the last asynchronous run.
  bool hasTiming = false;
  bool hasRun = false;
  bool hasOutputShapes = false;
  /// Turns two threads' use of one execution into an error.
  mutable std::atomic<bool> isInUse = false;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_EXECUTION_H
