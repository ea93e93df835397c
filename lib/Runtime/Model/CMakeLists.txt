# A compiled model: its tables, its weights and its tensors' types.

nn_runtime_library(NNRuntimeModel
  CORE
  DataType.cpp
  Elements.cpp
  Hash.cpp
  ModelTables.cpp
  ModelVerifier.cpp
  PlanVerifier.cpp
  Shape.cpp
  LINK NNRuntimePlatform)
if(NN_HOSTED)
  nn_runtime_sources(NNRuntimeModel CORE WeightsFile.cpp)
  # Their speed counts for large weights, and for the result checks.
  set_property(SOURCE Hash.cpp APPEND PROPERTY COMPILE_OPTIONS -Os)
  set_property(SOURCE Elements.cpp APPEND PROPERTY COMPILE_OPTIONS -O2)
endif()
