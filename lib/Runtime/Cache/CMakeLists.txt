# Keeps compiled code in files.

nn_runtime_library(NNRuntimeCache
  FileCache.cpp
  ProgramFileCache.cpp
  Sha256.cpp
  LINK NNRuntimeDevice)
