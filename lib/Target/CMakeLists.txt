nn_compiler_library(NNTarget
  Backend.cpp
  CustomPayload.cpp
  Emit.cpp
  GraphPayload.cpp
  Header.cpp
  Model.cpp
  PayloadWriter.cpp
  Tables.cpp
  Weights.cpp
  LINK NNCodeGen NNDialect NNSupport lldELF lldCommon)
