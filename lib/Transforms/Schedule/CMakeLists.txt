nn_compiler_library(NNSchedule
  PlanMemory.cpp
  Schedule.cpp
  LINK NNDialect)
