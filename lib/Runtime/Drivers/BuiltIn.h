// Including this links every built-in driver into the program.
#ifndef NN_RUNTIME_DRIVERS_BUILTIN_H
#define NN_RUNTIME_DRIVERS_BUILTIN_H

#include "nn/Runtime/driver.h"

#include <cstring>
#include <initializer_list>

namespace nn::runtime {

/// Null if no built-in driver has this name.
inline const nn_driver *builtInDriver(const char *name) {
  for (const nn_driver *driver :
       {&nn_driver_sim, &nn_driver_opencl, &nn_driver_cuda}) {
    nn_driver_info info{};
    info.struct_size = sizeof info;
    driver->describe(&info);
    if (std::strcmp(info.name, name) == 0)
      return driver;
  }
  return nullptr;
}

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_BUILTIN_H
