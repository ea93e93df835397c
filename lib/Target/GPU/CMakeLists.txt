nn_compiler_library(NNTargetGPU
  ProgramWriter.cpp
  LINK NNCodeGenGPU)
