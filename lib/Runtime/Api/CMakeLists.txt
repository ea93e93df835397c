# The C functions of runtime.h. Nothing else refers to these files, so a program links
# only those that it or its model asks for.

nn_runtime_library(NNRuntimeApi
  BurstApi.cpp
  CacheApi.cpp
  DeviceApi.cpp
  DeviceHandles.cpp
  DriverApi.cpp
  EventApi.cpp
  LibraryApi.cpp
  MemoryApi.cpp
  CORE
  CompilationApi.cpp
  ExecutionApi.cpp
  ModelApi.cpp
  ReportApi.cpp
  SettingsApi.cpp
  StateApi.cpp
  LINK NNRuntimeExecution)
if(NN_HOSTED)
  nn_runtime_sources(NNRuntimeApi CORE FaultApi.cpp)
  target_link_libraries(NNRuntimeApi PUBLIC NNRuntimeCache NNRuntimeDrivers)
else()
  nn_runtime_sources(NNRuntimeApi CORE DirectApi.cpp)
endif()
target_compile_options(NNRuntimeApi BEFORE PRIVATE -Os)
# Each overrides a weak definition, and so cannot share a unit with it.
set_source_files_properties(DeviceHandles.cpp DirectApi.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
