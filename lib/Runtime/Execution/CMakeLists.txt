# Prepares a model, and runs its steps with fallback.

nn_runtime_library(NNRuntimeExecution
  Bindings.cpp
  Compilation.cpp
  ControlSteps.cpp
  CpuRunner.cpp
  DeviceRunner.cpp
  Execution.cpp
  Lane.cpp
  Launcher.cpp
  Memory.cpp
  PlanChooser.cpp
  PlanRace.cpp
  PlanRaces.cpp
  ResultChecker.cpp
  ResultComparator.cpp
  States.cpp
  Tensors.cpp
  ThreadGovernor.cpp
  ThreadPool.cpp
  LINK NNRuntimeDevice)
# Every program links it, and only these two files take any time.
target_compile_options(NNRuntimeExecution PRIVATE -Os)
set_source_files_properties(ResultComparator.cpp ThreadPool.cpp PROPERTIES COMPILE_OPTIONS -O2)
