nn_compiler_library(NNTargetCUDA
  CudaBackend.cpp
  Ptx.cpp
  LINK NNTargetGPUProgram)
