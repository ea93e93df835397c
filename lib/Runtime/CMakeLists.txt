# Library.cpp, bursts, the cache, isolation and each driver are archive members
# that nothing else here refers to, so a program links them only if it or its
# model asks for them.
add_library(nnrt-objects OBJECT
  Bindings.cpp
  BurstApi.cpp
  Compilation.cpp
  CompilationApi.cpp
  CpuCount.cpp
  CpuFeatures.cpp
  CpuRunner.cpp
  Device.cpp
  DeviceApi.cpp
  DeviceHealth.cpp
  DeviceRunner.cpp
  DeviceSession.cpp
  DriverApi.cpp
  DriverLibrary.cpp
  Elements.cpp
  ElfProbe.cpp
  Error.cpp
  EventApi.cpp
  Execution.cpp
  ExecutionApi.cpp
  Fork.cpp
  Hash.cpp
  Launcher.cpp
  Library.cpp
  LocalDriver.cpp
  Memory.cpp
  MemoryApi.cpp
  MemoryFile.cpp
  ModelApi.cpp
  ModelTables.cpp
  ModelVerifier.cpp
  Pace.cpp
  Referee.cpp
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
  Isolation/Keeper.cpp
  Isolation/Packet.cpp
  Isolation/Ring.cpp
  Isolation/SharedMemory.cpp
  Isolation/Socket.cpp
  Isolation/Watchdog.cpp)
target_compile_options(nnrt-objects PRIVATE -ffunction-sections -fdata-sections)

# The archive adds the image of nn-driver-host, which is made of the same objects.
set(host ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nn-driver-host)
add_library(nnrt STATIC $<TARGET_OBJECTS:nnrt-objects> Isolation/HostImage.cpp)
add_dependencies(nnrt nn-driver-host)
target_compile_definitions(nnrt PRIVATE NN_HOST_PROGRAM="${host}")
set_source_files_properties(Isolation/HostImage.cpp PROPERTIES
  OBJECT_DEPENDS ${host} SKIP_UNITY_BUILD_INCLUSION ON)

foreach(target nnrt-objects nnrt)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE .)
endforeach()
# A C program's linker would not add these.
target_link_libraries(nnrt INTERFACE $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)
