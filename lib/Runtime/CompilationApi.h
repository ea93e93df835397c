#ifndef NN_RUNTIME_COMPILATIONAPI_H
#define NN_RUNTIME_COMPILATIONAPI_H

#include "Api.h"
#include "Compilation.h"

namespace nn::runtime {

/// The frame of every setter.
template <typename Change>
nn_status whileOpen(nn_compilation *compilation, Change change) {
  return guarded([&] {
    NN_TRY(compilation->shared->checkOpen());
    return change(*compilation->shared);
  });
}

} // namespace nn::runtime

#endif // NN_RUNTIME_COMPILATIONAPI_H
