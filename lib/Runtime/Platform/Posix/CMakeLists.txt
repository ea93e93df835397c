# What Linux, Android and Darwin share.

nn_runtime_sources(NNRuntimePlatform
  Helper.cpp
  Process.cpp
  ResidentLibrary.cpp
  SharedObject.cpp
  Spawn.cpp
  TemporaryFolder.cpp
  CORE
  ../Clock.cpp
  FileDescriptor.cpp
  Fork.cpp
  Mapping.cpp
  Paths.cpp
  WorkerThread.cpp)
