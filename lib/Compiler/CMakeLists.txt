nn_compiler_library(NNCompiler
  Registration.cpp
  LINK
  NNDialect)
