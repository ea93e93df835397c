# The search is plain numbers, and the one part whose own code must be quick.
add_library(NNPlanSearch STATIC
  Search/CostGraph.cpp
  Search/PlanSearch.cpp
  Search/StepFormer.cpp
  Search/WaveFormer.cpp)
set_target_properties(NNPlanSearch PROPERTIES POSITION_INDEPENDENT_CODE ON)
nn_check_layering(NNPlanSearch)

nn_compiler_library(NNPartition
  AskDrivers.cpp
  Blocks.cpp
  CostModel.cpp
  Dependencies.cpp
  Explanation.cpp
  Graph.cpp
  Legality.cpp
  Outline.cpp
  Partition.cpp
  Pins.cpp
  Placement.cpp
  Plans.cpp
  Steps.cpp
  LINK NNDevices NNFormats NNPlanSearch)
