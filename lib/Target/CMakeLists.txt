nn_compiler_library(NNTarget
  Backend.cpp
  CustomPayload.cpp
  Emit.cpp
  Header.cpp
  Model.cpp
  Tables.cpp
  Weights.cpp
  LINK NNCodeGen NNDialect NNSupport lldELF lldCommon)
