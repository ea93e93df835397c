# Errors and buffers, which need nothing of a system.

nn_runtime_library(NNRuntimeSupport Error.cpp)
