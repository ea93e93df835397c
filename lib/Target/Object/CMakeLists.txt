nn_compiler_library(NNTargetObject
  Emit.cpp
  Header.cpp
  Linker.cpp
  Model.cpp
  Reachable.cpp
  Tables.cpp
  Toolchain.cpp
  Weights.cpp
  LINK NNCodeGenCPU NNDevices lldELF lldCommon)
