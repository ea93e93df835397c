nn_compiler_library(NNTargetObject
  Emit.cpp
  Header.cpp
  LinkJob.cpp
  Linker.cpp
  Model.cpp
  Reachable.cpp
  SharedLibrary.cpp
  Tables.cpp
  Toolchain.cpp
  Weights.cpp
  LINK NNCodeGenCPU NNDevices lldCOFF lldELF lldMachO lldCommon)
