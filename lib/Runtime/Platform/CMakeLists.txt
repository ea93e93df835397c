# What the runtime needs of the machine. The headers here and in
# include/nn/Runtime/Platform are portable, and a folder implements them for each
# operating system. Nothing else includes a system's headers.

nn_runtime_library(NNRuntimePlatform LibraryProbe.cpp MemoryFile.cpp SharedMemory.cpp
  CORE CpuFeatures.cpp LINK NNRuntimeSupport)
add_subdirectory(${NN_PLATFORM})
