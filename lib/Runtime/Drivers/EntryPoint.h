#ifndef NN_RUNTIME_DRIVERS_ENTRYPOINT_H
#define NN_RUNTIME_DRIVERS_ENTRYPOINT_H

#include "Linked.h"
#include "Runtime/Model/AbiStruct.h"
#include "nn/Runtime/driver.h"

#include <cstdio>

namespace nn::runtime {

/// Runs `body`, and hands the text of its failure to the runtime.
template <typename Body>
int32_t guardEntryPoint(nn_driver_call *call, Body body) {
  nn_status status = guarded(body);
  if (status != NN_OK)
    std::snprintf(call->error, call->error_capacity, "%s", nn_last_error());
  return status;
}

} // namespace nn::runtime

#endif // NN_RUNTIME_DRIVERS_ENTRYPOINT_H
