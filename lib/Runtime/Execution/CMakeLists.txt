# Prepares a model, and runs its steps with fallback. Programs with drivers also
# link Devices/, or Direct/ where there is no operating system.

nn_runtime_library(NNRuntimeExecution
  Devices/DeviceCompilation.cpp
  Devices/DeviceLanes.cpp
  Devices/DeviceRunner.cpp
  Devices/Lane.cpp
  Devices/Memory.cpp
  Devices/PlanChooser.cpp
  Devices/PlanRace.cpp
  Devices/PlanRaces.cpp
  Devices/ResultChecker.cpp
  Devices/ResultComparator.cpp
  CORE
  Bindings.cpp
  Compilation.cpp
  ControlSteps.cpp
  CpuRunner.cpp
  Execution.cpp
  Lanes.cpp
  Launcher.cpp
  States.cpp
  Tensors.cpp
  ThreadGovernor.cpp
  LINK NNRuntimeDevice)
target_compile_options(NNRuntimeExecution BEFORE PRIVATE -Os)
if(NN_HOSTED)
  nn_runtime_sources(NNRuntimeExecution CORE ThreadPool.cpp)
  if(NOT CMAKE_UNITY_BUILD)
    # Their classes derive from the core's, which have no type information.
    set_property(SOURCE Devices/DeviceCompilation.cpp Devices/DeviceLanes.cpp
      APPEND PROPERTY COMPILE_OPTIONS -fno-rtti)
  endif()
  # Only these take any time.
  set_property(SOURCE Devices/ResultComparator.cpp APPEND PROPERTY COMPILE_OPTIONS -O2)
  set_property(SOURCE ThreadPool.cpp APPEND PROPERTY COMPILE_OPTIONS -Os)
else()
  nn_runtime_sources(NNRuntimeExecution CORE Direct/DirectCompilation.cpp Direct/DirectLanes.cpp)
endif()
