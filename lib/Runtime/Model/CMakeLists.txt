# A compiled model: its tables, its tensors' types, and how its code is called.

nn_runtime_library(NNRuntimeModel
  DataType.cpp
  Elements.cpp
  Hash.cpp
  ModelTables.cpp
  ModelVerifier.cpp
  RegionContext.cpp
  Shape.cpp
  WeightsFile.cpp
  LINK NNRuntimePlatform)
