#ifndef NN_RUNTIME_DEVICE_DRIVERTABLE_H
#define NN_RUNTIME_DEVICE_DRIVERTABLE_H

#include "Runtime/Model/ModelTables.h"
#include "nn/Runtime/driver.h"

namespace nn::runtime {

/// Checks its version, and that it has each function that it must.
nn_status verifyDriver(const char *name, const nn_driver *driver);

/// One of a step's payloads, as a driver takes it.
struct PayloadOffer : nn_driver_payload {
  /// With the model's preference, and medium priority.
  nn_status fill(const ModelTables &model, const Step &step,
                 const Payload &payload);

  Array<nn_driver_bytes> constantList;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_DEVICE_DRIVERTABLE_H
