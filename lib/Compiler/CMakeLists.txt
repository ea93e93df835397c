nn_compiler_library(NNCompiler Compile.cpp Pipeline.cpp Registration.cpp Survey.cpp
  LINK NNCodeGen NNDialect NNImport NNTarget NNTransforms)
