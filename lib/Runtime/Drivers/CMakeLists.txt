# The built-in drivers.

nn_runtime_library(NNRuntimeDrivers
  DriverFactory.cpp
  CUDA/CudaDriver.cpp
  GPU/Gpu.cpp
  GPU/GpuProgram.cpp
  OpenCL/OpenClDriver.cpp
  Sim/SimDriver.cpp
  LINK NNRuntimeDevice NNRuntimeIsolation)
