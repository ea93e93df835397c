#ifndef NN_RUNTIME_EXECUTION_H
#define NN_RUNTIME_EXECUTION_H

#include "Bindings.h"
#include "Launcher.h"

struct nn_execution {
  explicit nn_execution(std::shared_ptr<const nn::runtime::Compilation> shared);

  nn_status run();

  std::shared_ptr<const nn::runtime::Compilation> compilation;
  const nn::runtime::ModelTables &model;
  nn::runtime::Tensors tensors;
  nn::runtime::Bindings bindings;
  nn::runtime::Report report;
  nn::runtime::Launcher launcher;
  bool hasRun = false;
  bool hasOutputShapes = false;
  /// Turns two threads' use of one execution into an error.
  mutable std::atomic<bool> isInUse = false;
};

#endif // NN_RUNTIME_EXECUTION_H
