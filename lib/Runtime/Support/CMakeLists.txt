# Errors, texts and memory, which need nothing of a system but its C library.

nn_runtime_library(NNRuntimeSupport Exceptions.cpp CORE Array.cpp Error.cpp Text.cpp)
if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  nn_runtime_sources(NNRuntimeSupport CORE BareMetal/Arena.cpp BareMetal/Format.cpp)
else()
  nn_runtime_sources(NNRuntimeSupport CORE Heap.cpp Printf.cpp)
endif()
