nn_compiler_library(NNTargetOpenCL
  OpenClBackend.cpp
  OpenClPrinter.cpp
  LINK NNTargetGPUProgram)
