nn_tablegen(Transforms/Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Transforms)

# The search is plain numbers, and the one part whose own code must be quick.
add_library(NNPlanSearch STATIC CostGraph.cpp PlanSearch.cpp)

nn_compiler_library(NNTransforms
  AffinePatterns.cpp
  CancelTransposes.cpp
  CompositePatterns.cpp
  Dependencies.cpp
  DeviceFile.cpp
  Explanation.cpp
  Forecast.cpp
  FuseOps.cpp
  FuseQuantization.cpp
  HoistElementwise.cpp
  InferShapes.cpp
  Offers.cpp
  Partition.cpp
  Pins.cpp
  Placement.cpp
  PlanMemory.cpp
  ReleaseWeights.cpp
  Schedule.cpp
  Steps.cpp
  LINK NNDialect NNPlanSearch NNSupport)
