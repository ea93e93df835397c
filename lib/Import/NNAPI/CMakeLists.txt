nn_compiler_library(NNImportNNAPI
  Import.cpp
  Node.cpp
  Ops/ArithmeticOps.cpp
  Ops/BlockOps.cpp
  Ops/ControlOps.cpp
  Ops/CustomOp.cpp
  Ops/DetectionOps.cpp
  Ops/ImageOps.cpp
  Ops/LookupOps.cpp
  Ops/MatrixOps.cpp
  Ops/MovementOps.cpp
  Ops/QuantizedLstmOps.cpp
  Ops/RecurrentOps.cpp
  LINK NNFormats NNImportCommon)
