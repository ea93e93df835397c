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
  States.cpp
  Tensors.cpp
  ThreadGovernor.cpp
  ThreadPool.cpp
  LINK NNRuntimeDevice)
# Every program links these, and their speed matters little.
set_source_files_properties(Bindings.cpp Compilation.cpp Execution.cpp Memory.cpp States.cpp
  PROPERTIES COMPILE_OPTIONS -Os)
