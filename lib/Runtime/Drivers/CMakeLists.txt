# The built-in drivers.

nn_runtime_library(NNRuntimeDrivers
  DriverFactory.cpp
  CUDA/CudaDriver.cpp
  GPU/Gpu.cpp
  GPU/GpuProgram.cpp
  GPU/GpuStep.cpp
  OpenCL/OpenClDriver.cpp
  Sim/SimDriver.cpp
  Vulkan/VulkanCode.cpp
  Vulkan/VulkanDevice.cpp
  Vulkan/VulkanMemory.cpp
  LINK NNRuntimeDevice NNRuntimeIsolation)
