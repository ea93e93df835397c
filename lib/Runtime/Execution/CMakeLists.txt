# Prepares a model, and runs its steps with fallback.

nn_runtime_library(NNRuntimeExecution
  Bindings.cpp
  Compilation.cpp
  CpuRunner.cpp
  DeviceRunner.cpp
  Execution.cpp
  Launcher.cpp
  Memory.cpp
  ResultChecker.cpp
  ResultComparator.cpp
  Tensors.cpp
  ThreadGovernor.cpp
  ThreadPool.cpp
  LINK NNRuntimeDevice)
