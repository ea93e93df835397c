// What the C API's opaque types are.
#ifndef NN_RUNTIME_API_HANDLES_H
#define NN_RUNTIME_API_HANDLES_H

#include "Arguments.h"
#include "Runtime/Execution/Execution.h"

struct nn_compilation : nn::runtime::Allocated<> {
  nn::runtime::Shared<nn::runtime::Compilation> shared;
};

struct nn_execution : nn::runtime::Execution {
  using Execution::Execution;
};

namespace nn::runtime {

/// Null if there is no memory. The core's own definition is weak, and gives way
/// in a program that links any of the API for devices.
Compilation *newCompilation(const nn_model *model);

/// The frame of every setter.
template <typename Change>
nn_status whileOpen(nn_compilation *compilation, Change change) {
  NN_TRY(compilation->shared->checkOpen());
  return guarded([&] { return change(*compilation->shared); });
}

/// The frame of every call on an execution.
template <typename Body>
nn_status exclusively(const nn_execution *execution, Body body) {
  NN_TRY(execution->claim());
  nn_status status = guarded(body);
  execution->isInUse.store(false, std::memory_order_release);
  return status;
}

} // namespace nn::runtime

#endif // NN_RUNTIME_API_HANDLES_H
