# Runs a driver in another process.

# It stands in for WithDrivers.cpp wherever these libraries are linked, not libnnrt.a.
nn_runtime_objects(NNRuntimeNoHostImage NoHostImage.cpp)

nn_runtime_library(NNRuntimeIsolation
  HostProcess.cpp
  IsolatedDriver.cpp
  Packet.cpp
  Ring.cpp
  Socket.cpp
  Watchdog.cpp
  LINK NNRuntimeDevice NNRuntimeNoHostImage)
