// What Library.cpp offers to compilations. The references are weak, so they are
// null in a program that never opens a library, and pull nothing into it.
#ifndef NN_RUNTIME_LIBRARY_H
#define NN_RUNTIME_LIBRARY_H

#include "nn/Runtime/driver.h"

#include <memory>

namespace nn::runtime {

/// Null if no built-in driver has this name.
[[gnu::weak]] const nn_driver *findBuiltInDriver(const char *name);

/// Keeps the open library that holds `model`, if there is one, loaded, and
/// gives its separate weights.
[[gnu::weak]] std::shared_ptr<void>
retainLibrary(const nn_model *model, std::shared_ptr<const void> &weights);

} // namespace nn::runtime

#endif // NN_RUNTIME_LIBRARY_H
