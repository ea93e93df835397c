// What the C API's opaque types are.

#ifndef NN_RUNTIME_API_HANDLES_H
#define NN_RUNTIME_API_HANDLES_H

#include "Arguments.h"
#include "LibraryApi.h"
#include "Runtime/Execution/Execution.h"

struct nn_compilation {
  std::shared_ptr<nn::runtime::Compilation> shared;
};

struct nn_execution : nn::runtime::Execution {
  using Execution::Execution;
};

namespace nn::runtime {

/// It is open afterwards.
inline nn_status createCompilation(const nn_model *model,
                                   std::shared_ptr<Compilation> &created) {
  created = std::make_shared<Compilation>();
  return created->load(model, findOrigin ? findOrigin(model) : ModelOrigin());
}

/// The frame of every setter.
template <typename Change>
nn_status whileOpen(nn_compilation *compilation, Change change) {
  return guarded([&] {
    NN_TRY(compilation->shared->checkOpen());
    return change(*compilation->shared);
  });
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
