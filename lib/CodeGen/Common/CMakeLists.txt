nn_tablegen(CodeGen/Common/Interfaces.td CodeGen/Common/Interfaces.h.inc -gen-op-interface-decls)
nn_tablegen(CodeGen/Common/Interfaces.td CodeGen/Common/Interfaces.cpp.inc -gen-op-interface-defs)

nn_compiler_library(NNCodeGenCommon
  CheckSizes.cpp
  ExpandComposites.cpp
  Linalg/Arithmetic.cpp
  Linalg/ConvertToLinalg.cpp
  Linalg/Elementwise.cpp
  Linalg/FuseElementwise.cpp
  Linalg/Indexing.cpp
  Linalg/LinalgBuilder.cpp
  Linalg/LoopSizes.cpp
  Linalg/Movement.cpp
  Linalg/Procedure.cpp
  Linalg/Reduction.cpp
  Linalg/Selection.cpp
  Math/ExpandMath.cpp
  Math/Exponentials.cpp
  Math/Lanes.cpp
  Math/Trigonometry.cpp
  Quantization/Centred.cpp
  Quantization/ExactProduct.cpp
  Quantization/ExpandQuantization.cpp
  Quantization/Magnitude.cpp
  Tolerances.cpp
  LINK NNDialect)
