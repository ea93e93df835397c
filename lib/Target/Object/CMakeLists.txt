nn_compiler_library(NNTargetObject
  Emit.cpp
  Header.cpp
  Model.cpp
  Tables.cpp
  Toolchain.cpp
  Weights.cpp
  LINK NNCodeGenCPU NNDevices lldELF lldCommon)
