nn_compiler_library(NNTargetGraph
  CustomOpBackend.cpp
  GraphBackend.cpp
  PayloadWriter.cpp
  LINK NNDevices)
