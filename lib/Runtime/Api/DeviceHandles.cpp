#include "DeviceHandles.h"

namespace nn::runtime {

Compilation *newCompilation(const nn_model *model) {
  return DeviceCompilation::create(model);
}

DeviceCompilation &devicesOf(const nn_compilation *compilation) {
  return static_cast<DeviceCompilation &>(*compilation->shared);
}

DeviceLanes &lanesOf(const nn_execution *execution) {
  return static_cast<DeviceLanes &>(*execution->lanes);
}

} // namespace nn::runtime
