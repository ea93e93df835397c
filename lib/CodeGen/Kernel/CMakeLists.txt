nn_dialect(CodeGen/Kernel)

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
