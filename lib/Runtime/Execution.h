#ifndef NN_RUNTIME_EXECUTION_H
#define NN_RUNTIME_EXECUTION_H

#include "Api.h"
#include "Bindings.h"
#include "Launcher.h"

#include <thread>

struct nn_execution {
  explicit nn_execution(std::shared_ptr<const nn::runtime::Compilation> shared);
  ~nn_execution() { joinWorker(); }

  /// Sets `isInUse`, which the caller then clears.
  nn_status claim() const;
  void forgetLastRun();
  void joinWorker() {
    if (worker.joinable())
      worker.join();
  }
  nn_status run(std::span<nn::runtime::Lane> burst = {});

  std::shared_ptr<const nn::runtime::Compilation> compilation;
  const nn::runtime::ModelTables &model;
  nn::runtime::Tensors tensors;
  nn::runtime::Bindings bindings;
  nn::runtime::BoundMemories memories;
  nn::runtime::Report report;
  nn::runtime::Launcher launcher;
  std::thread worker; ///< Of the last asynchronous run.
  bool hasTiming = false;
  bool hasRun = false;
  bool hasOutputShapes = false;
  /// Turns two threads' use of one execution into an error.
  mutable std::atomic<bool> isInUse = false;
};

namespace nn::runtime {

/// The frame of every call on an execution.
template <typename Body>
nn_status exclusively(const nn_execution *execution, Body body) {
  NN_TRY(execution->claim());
  nn_status status = guarded(body);
  execution->isInUse.store(false, std::memory_order_release);
  return status;
}

} // namespace nn::runtime

#endif // NN_RUNTIME_EXECUTION_H
