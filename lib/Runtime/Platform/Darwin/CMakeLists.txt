# macOS and iOS.

add_subdirectory(../Posix Posix)

nn_runtime_sources(NNRuntimePlatform
  ../AttachedLibrary.cpp
  ../Posix/ChildHelper.cpp
  ../TemporaryFiles.cpp
  LocalSocket.cpp
  MachO.cpp
  Processes.cpp
  SystemFiles.cpp
  CORE
  Futex.cpp
  Machine.cpp)
