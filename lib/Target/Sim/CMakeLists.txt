nn_compiler_library(NNTargetSim
  SimBackend.cpp
  LINK NNTargetObject)
