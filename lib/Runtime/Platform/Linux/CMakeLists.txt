add_subdirectory(../Posix Posix)

# Android has the same kernel, and takes these too.
nn_runtime_sources(NNRuntimePlatform
  Elf.cpp
  Fence.cpp
  LocalSocket.cpp
  Processes.cpp
  SystemFiles.cpp
  CORE
  Cgroup.cpp
  CpuCount.cpp
  Futex.cpp
  OwnPath.cpp
  SystemCpuFeatures.cpp)

if(NN_PLATFORM STREQUAL Linux)
  nn_runtime_sources(NNRuntimePlatform DetachedLibrary.cpp HelperProcess.cpp Supervisor.cpp
    CORE Workers.cpp)
endif()
