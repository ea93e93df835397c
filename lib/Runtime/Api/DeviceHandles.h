// What the handles hold in a program that calls any of these functions.
#ifndef NN_RUNTIME_API_DEVICEHANDLES_H
#define NN_RUNTIME_API_DEVICEHANDLES_H

#include "Handles.h"
#include "Runtime/Execution/Devices/DeviceLanes.h"

namespace nn::runtime {

DeviceCompilation &devicesOf(const nn_compilation *compilation);
DeviceLanes &lanesOf(const nn_execution *execution);

/// The frame of every setter that is about devices.
template <typename Change>
nn_status changeDevices(nn_compilation *compilation, Change change) {
  return whileOpen(compilation, [&](Compilation &) {
    return change(devicesOf(compilation));
  });
}

} // namespace nn::runtime

#endif // NN_RUNTIME_API_DEVICEHANDLES_H
