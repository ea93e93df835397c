# One device: its driver's session, its health, the context in which a region's
# code runs, and the interfaces that a cache and drivers plug into.

nn_runtime_library(NNRuntimeDevice
  AdaptiveTimeout.cpp
  Device.cpp
  DeviceHealth.cpp
  DeviceSession.cpp
  LocalDriver.cpp
  Mismatches.cpp
  RegionContext.cpp
  Tolerances.cpp
  Worker.cpp
  LINK NNRuntimeModel)
# Every program links it, and its time goes into the drivers.
target_compile_options(NNRuntimeDevice PRIVATE -Os)
