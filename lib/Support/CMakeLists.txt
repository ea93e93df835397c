nn_compiler_library(NNSupport Arena.cpp DataTypes.cpp Diagnostics.cpp Files.cpp Targets.cpp)
