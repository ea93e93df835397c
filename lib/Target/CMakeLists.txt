nn_compiler_library(NNTarget
  Backend.cpp
  CustomPayload.cpp
  Emit.cpp
  GpuPayload.cpp
  GraphPayload.cpp
  Header.cpp
  Model.cpp
  OpenClPrinter.cpp
  PayloadWriter.cpp
  Ptx.cpp
  Tables.cpp
  Weights.cpp
  LINK NNCodeGen NNDialect NNSupport lldELF lldCommon)
