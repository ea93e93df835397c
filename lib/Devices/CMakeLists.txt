nn_compiler_library(NNDevices
  Backend.cpp
  Capabilities.cpp
  DeviceFile.cpp
  Json.cpp
  ShapeBounds.cpp
  UsualMachine.cpp
  LINK NNDialect)
