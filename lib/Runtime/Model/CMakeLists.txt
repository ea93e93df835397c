# A compiled model: its tables, its weights and its tensors' types.

nn_runtime_library(NNRuntimeModel
  DataType.cpp
  Elements.cpp
  Hash.cpp
  ModelTables.cpp
  ModelVerifier.cpp
  PlanVerifier.cpp
  Shape.cpp
  WeightsFile.cpp
  LINK NNRuntimePlatform)
# Every program links these, and runs them once.
set_source_files_properties(ModelTables.cpp ModelVerifier.cpp PlanVerifier.cpp
  PROPERTIES COMPILE_OPTIONS -Os)
