nn_tablegen(CodeGen/Kernel/Ops.td CodeGen/Kernel/Dialect.h.inc -gen-dialect-decls)
nn_tablegen(CodeGen/Kernel/Ops.td CodeGen/Kernel/Dialect.cpp.inc -gen-dialect-defs)
nn_tablegen(CodeGen/Kernel/Ops.td CodeGen/Kernel/Ops.h.inc -gen-op-decls)
nn_tablegen(CodeGen/Kernel/Ops.td CodeGen/Kernel/Ops.cpp.inc -gen-op-defs)

nn_compiler_library(NNCodeGenKernel
  Attributes.cpp
  FormKernels.cpp
  Ops.cpp
  PackWeights.cpp
  Pipeline.cpp
  PlanScratch.cpp
  Queries.cpp
  Winograd.cpp
  LINK NNCodeGenCommon)
