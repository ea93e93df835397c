nn_compiler_library(NNTargetGPUProgram
  ProgramWriter.cpp
  LINK NNCodeGenGPU)
