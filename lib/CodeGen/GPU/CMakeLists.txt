nn_dialect(CodeGen/GPU nngpu)
nn_tablegen(CodeGen/GPU/Attributes.td CodeGen/GPU/Enums.h.inc -gen-enum-decls)
nn_tablegen(CodeGen/GPU/Attributes.td CodeGen/GPU/Enums.cpp.inc -gen-enum-defs)
nn_tablegen(CodeGen/GPU/Attributes.td CodeGen/GPU/Attributes.h.inc -gen-attrdef-decls)
nn_tablegen(CodeGen/GPU/Attributes.td CodeGen/GPU/Attributes.cpp.inc -gen-attrdef-defs)

nn_compiler_library(NNCodeGenGPU
  Attention.cpp
  BlockProduct.cpp
  Convolution.cpp
  EmitKernels.cpp
  FormRows.cpp
  Generic.cpp
  GpuBackend.cpp
  GpuKernel.cpp
  MatrixTiles.cpp
  Ops.cpp
  ProgramBuilder.cpp
  StoreHalves.cpp
  TiledProduct.cpp
  LINK NNCodeGenKernel NNDevices)
