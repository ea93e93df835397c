add_subdirectory(../Linux Linux)

nn_runtime_sources(NNRuntimePlatform
  ../AttachedLibrary.cpp
  ../Posix/ChildHelper.cpp
  Libraries.cpp
  CORE
  Workers.cpp)
