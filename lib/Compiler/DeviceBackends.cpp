#include "nn/Compiler/Registration.h"
#include "nn/Target/Backends.h"

using namespace nn;

DeviceBackends nn::createDeviceBackends() {
  DeviceBackends backends;
  for (auto create : {createSimBackend, createOpenClBackend, createCudaBackend,
                      createVulkanBackend, createGraphBackend,
                      createDynamicGraphBackend, createCustomOpBackend})
    backends.push_back(create());
  return backends;
}
