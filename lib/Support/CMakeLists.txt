nn_compiler_library(NNSupport Arena.cpp DataTypes.cpp Diagnostics.cpp Files.cpp Notes.cpp Tool.cpp)
set_source_files_properties(Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS NN_VERSION="${PROJECT_VERSION}")
