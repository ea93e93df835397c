nn_compiler_library(NNImportNNAPI
  Import.cpp
  Node.cpp
  Ops/ArithmeticOps.cpp
  Ops/ControlOps.cpp
  Ops/DetectionOps.cpp
  Ops/ImageOps.cpp
  Ops/LookupOps.cpp
  Ops/MovementOps.cpp
  Ops/QuantizedLstmOps.cpp
  Ops/RecurrentOps.cpp
  LINK NNFormats NNImportCommon)
