#ifndef NN_RUNTIME_DEVICE_DRIVERTABLE_H
#define NN_RUNTIME_DEVICE_DRIVERTABLE_H

#include "nn/Runtime/driver.h"

namespace nn::runtime {

/// Checks its version, and that it has each function that it must.
nn_status verifyDriver(const char *name, const nn_driver *driver);

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_DRIVERTABLE_H
