nn_tablegen(CodeGen/CPU/Ops.td CodeGen/CPU/Dialect.h.inc -gen-dialect-decls)
nn_tablegen(CodeGen/CPU/Ops.td CodeGen/CPU/Dialect.cpp.inc -gen-dialect-defs)
nn_tablegen(CodeGen/CPU/Ops.td CodeGen/CPU/Ops.h.inc -gen-op-decls)
nn_tablegen(CodeGen/CPU/Ops.td CodeGen/CPU/Ops.cpp.inc -gen-op-defs)

nn_compiler_library(NNCodeGenCPU
  ExpandMath.cpp
  FormBands.cpp
  LowerToLLVM.cpp
  Ops.cpp
  Pipeline.cpp
  Emit/EmitControlFlow.cpp
  Emit/EmitKernels.cpp
  Emit/Frame.cpp
  Emit/RegionFunction.cpp
  Isa/Isa.cpp
  Isa/SelectIsas.cpp
  Isa/Triples.cpp
  Kernels/Concat.cpp
  Kernels/Convolution.cpp
  Kernels/Depthwise.cpp
  Kernels/Elementwise.cpp
  Kernels/Emitter.cpp
  Kernels/Kernel.cpp
  Kernels/KernelLibrary.cpp
  Kernels/LoopNest.cpp
  Kernels/Procedure.cpp
  Kernels/Reduction.cpp
  Kernels/SizeEvaluator.cpp
  Kernels/Tiling.cpp
  Kernels/Vectorizer.cpp
  Kernels/WindowEmitter.cpp
  Kernels/Winograd.cpp
  LINK NNCodeGenKernel)
