nn_compiler_library(NNTargetGraph
  CustomOpBackend.cpp
  GraphBackend.cpp
  GraphWriter.cpp
  PayloadWriter.cpp
  SizeTable.cpp
  LINK NNDevices)
