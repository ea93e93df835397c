nn_compiler_library(NNSupport Arena.cpp Targets.cpp)
