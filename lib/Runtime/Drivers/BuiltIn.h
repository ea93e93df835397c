#ifndef NN_RUNTIME_DRIVERS_BUILTIN_H
#define NN_RUNTIME_DRIVERS_BUILTIN_H

#include "nn/Runtime/driver.h"

namespace nn::runtime {

/// Null if no built-in driver has this name.
const nn_driver *builtInDriver(const char *name);

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_BUILTIN_H
