nn_runtime_sources(NNRuntimePlatform
  ../AttachedLibrary.cpp
  ../TemporaryFiles.cpp
  HelperProcess.cpp
  Libraries.cpp
  LocalSocket.cpp
  Pe.cpp
  Process.cpp
  Spawn.cpp
  SystemFiles.cpp
  UniqueNames.cpp
  CORE
  ../NoFork.cpp
  Clock.cpp
  Cpu.cpp
  FileDescriptor.cpp
  Futex.cpp
  Mapping.cpp
  Paths.cpp
  Win32.cpp
  WorkerThread.cpp)
target_link_libraries(NNRuntimePlatform PUBLIC synchronization)
target_link_libraries(nnrt INTERFACE synchronization)
