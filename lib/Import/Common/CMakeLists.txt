nn_compiler_library(NNImportCommon
  ImportOptions.cpp
  InputValues.cpp
  Module.cpp
  NodeBuilder.cpp
  OpTable.cpp
  ReadTracker.cpp
  WeightFiles.cpp
  LINK NNBuilders)
