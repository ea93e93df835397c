nn_dialect(CodeGen/GPU nngpu)
nn_tablegen(CodeGen/GPU/Ops.td CodeGen/GPU/Enums.h.inc -gen-enum-decls)
nn_tablegen(CodeGen/GPU/Ops.td CodeGen/GPU/Enums.cpp.inc -gen-enum-defs)
nn_tablegen(CodeGen/GPU/Ops.td CodeGen/GPU/Attributes.h.inc -gen-attrdef-decls)
nn_tablegen(CodeGen/GPU/Ops.td CodeGen/GPU/Attributes.cpp.inc -gen-attrdef-defs)

nn_compiler_library(NNCodeGenGPU
  Convolution.cpp
  EmitKernels.cpp
  Generic.cpp
  GpuBackend.cpp
  GpuKernel.cpp
  Ops.cpp
  LINK NNCodeGenKernel NNDevices)
