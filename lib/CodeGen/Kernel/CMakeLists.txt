nn_dialect(CodeGen/Kernel nnkernel)

nn_compiler_library(NNCodeGenKernel
  Attributes.cpp
  Bytes.cpp
  ChainSteps.cpp
  FormAttention.cpp
  FormKernels.cpp
  Ops.cpp
  PackBlocks.cpp
  PackWeights.cpp
  Packing.cpp
  Pipeline.cpp
  PlanScratch.cpp
  Queries.cpp
  StridedView.cpp
  Tables.cpp
  WidenConvolutions.cpp
  Winograd.cpp
  LINK NNCodeGenCommon)
