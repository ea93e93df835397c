# The C functions of runtime.h. Libraries, bursts, state, the cache and drivers each
# have a file that nothing else refers to, so a program links them only if it or its
# model asks for them.

nn_runtime_library(NNRuntimeApi
  BurstApi.cpp
  CacheApi.cpp
  CompilationApi.cpp
  DeviceApi.cpp
  DriverApi.cpp
  EventApi.cpp
  ExecutionApi.cpp
  LibraryApi.cpp
  MemoryApi.cpp
  ModelApi.cpp
  StateApi.cpp
  LINK NNRuntimeCache NNRuntimeDrivers NNRuntimeExecution)
# It only checks and forwards, and every program links it.
target_compile_options(NNRuntimeApi PRIVATE -Os)
