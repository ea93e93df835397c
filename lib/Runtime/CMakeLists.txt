# Library.cpp, bursts, the cache, isolation and each driver are archive members
# that nothing else here refers to, so a program links them only if it or its
# model asks for them.
add_library(nnrt STATIC
  Bindings.cpp
  BurstApi.cpp
  Compilation.cpp
  CompilationApi.cpp
  CpuCount.cpp
  CpuFeatures.cpp
  CpuRunner.cpp
  DeviceApi.cpp
  DeviceHealth.cpp
  DeviceRunner.cpp
  DeviceSession.cpp
  ElfProbe.cpp
  Error.cpp
  EventApi.cpp
  Execution.cpp
  ExecutionApi.cpp
  Launcher.cpp
  Library.cpp
  LocalDriver.cpp
  Memory.cpp
  MemoryApi.cpp
  ModelApi.cpp
  ModelTables.cpp
  ModelVerifier.cpp
  RegionContext.cpp
  ResultChecker.cpp
  Shape.cpp
  SharedObject.cpp
  Tensors.cpp
  ThreadPool.cpp
  Tolerances.cpp
  WeightsFile.cpp
  Cache/FileCache.cpp
  Cache/Sha256.cpp
  Drivers/Cuda/CudaDriver.cpp
  Drivers/Gpu/Gpu.cpp
  Drivers/Gpu/GpuProgram.cpp
  Drivers/OpenCL/OpenClDriver.cpp
  Drivers/Sim/SimDriver.cpp
  Isolation/HostProcess.cpp
  Isolation/HostedDriver.cpp
  Isolation/IsolationApi.cpp
  Isolation/Packet.cpp
  Isolation/Ring.cpp
  Isolation/SharedMemory.cpp
  Isolation/Socket.cpp)
set_target_properties(nnrt PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(nnrt PRIVATE .)
target_compile_options(nnrt PRIVATE -ffunction-sections -fdata-sections)
# A C program's linker would not add these.
target_link_libraries(nnrt INTERFACE $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)
