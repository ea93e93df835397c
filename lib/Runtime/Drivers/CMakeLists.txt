# The built-in drivers.

nn_runtime_library(NNRuntimeDrivers
  DriverFactory.cpp
  Cuda/CudaDriver.cpp
  Gpu/Gpu.cpp
  Gpu/GpuProgram.cpp
  OpenCL/OpenClDriver.cpp
  Sim/SimDriver.cpp
  LINK NNRuntimeDevice NNRuntimeIsolation)
