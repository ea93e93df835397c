nn_compiler_library(NNTargetGPUProgram
  ProgramWriter.cpp
  SizeWriter.cpp
  LINK NNCodeGenGPU)
