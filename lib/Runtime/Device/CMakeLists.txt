# One device: its driver's session, its health, the context in which a region's
# code runs, and the interfaces that a cache and drivers plug into.

nn_runtime_library(NNRuntimeDevice
  AdaptiveTimeout.cpp
  Device.cpp
  DeviceHealth.cpp
  DeviceSession.cpp
  LocalDriver.cpp
  Worker.cpp
  CORE
  DriverTable.cpp
  Mismatches.cpp
  RegionContext.cpp
  Tolerances.cpp
  LINK NNRuntimeModel)
# Its time goes into the drivers.
target_compile_options(NNRuntimeDevice BEFORE PRIVATE -Os)
