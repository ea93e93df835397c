nn_compiler_library(NNCompiler Compile.cpp Info.cpp Pipeline.cpp Progress.cpp
  Registration.cpp Survey.cpp
  LINK NNCodeGen NNDialect NNImport NNTarget NNTransforms)
