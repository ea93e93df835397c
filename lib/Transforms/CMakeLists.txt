nn_tablegen(Transforms/Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Transforms)

nn_compiler_library(NNTransforms
  AffinePatterns.cpp
  CancelTransposes.cpp
  CompositePatterns.cpp
  Dependencies.cpp
  DeviceFile.cpp
  FuseOps.cpp
  FuseQuantization.cpp
  HoistElementwise.cpp
  InferShapes.cpp
  Partition.cpp
  Placement.cpp
  PlanMemory.cpp
  ReleaseWeights.cpp
  Schedule.cpp
  Steps.cpp
  LINK NNDialect NNSupport)
