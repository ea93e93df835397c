# Library.cpp and each driver are archive members that nothing else here refers
# to, so a program links them only if it or its model asks for them.
add_library(nnrt STATIC
  Bindings.cpp
  Compilation.cpp
  CompilationApi.cpp
  CpuCount.cpp
  CpuFeatures.cpp
  CpuRunner.cpp
  DeviceRunner.cpp
  DeviceSession.cpp
  ElfProbe.cpp
  Error.cpp
  Execution.cpp
  ExecutionApi.cpp
  Launcher.cpp
  Library.cpp
  ModelApi.cpp
  ModelTables.cpp
  ModelVerifier.cpp
  RegionContext.cpp
  Shape.cpp
  SharedObject.cpp
  Tensors.cpp
  ThreadPool.cpp
  Drivers/Sim/SimDriver.cpp)
set_target_properties(nnrt PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(nnrt PRIVATE .)
target_compile_options(nnrt PRIVATE -ffunction-sections -fdata-sections)
