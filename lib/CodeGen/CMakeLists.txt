nn_tablegen(CodeGen/Passes.td CodeGen/Passes.h.inc -gen-pass-decls -name CodeGen)
nn_tablegen(CodeGen/CPU/Ops.td CodeGen/CPU/Dialect.h.inc -gen-dialect-decls)
nn_tablegen(CodeGen/CPU/Ops.td CodeGen/CPU/Dialect.cpp.inc -gen-dialect-defs)
nn_tablegen(CodeGen/CPU/Ops.td CodeGen/CPU/Ops.h.inc -gen-op-decls)
nn_tablegen(CodeGen/CPU/Ops.td CodeGen/CPU/Ops.cpp.inc -gen-op-defs)

nn_compiler_library(NNCodeGen
  CPU/EmitConcat.cpp
  CheckSizes.cpp
  ExpandComposites.cpp
  Sizes.cpp
  CPU/EmitControlFlow.cpp
  CPU/EmitConvolution.cpp
  CPU/EmitDepthwise.cpp
  CPU/EmitElementwise.cpp
  CPU/EmitKernels.cpp
  CPU/EmitProcedure.cpp
  CPU/EmitReduction.cpp
  CPU/EmitWinograd.cpp
  CPU/Emitter.cpp
  CPU/FormBands.cpp
  CPU/FormKernels.cpp
  CPU/Frame.cpp
  CPU/Isa.cpp
  CPU/Kernel.cpp
  CPU/KernelLibrary.cpp
  CPU/LoopNest.cpp
  CPU/LowerToLLVM.cpp
  CPU/Math/ExpandMath.cpp
  CPU/Math/Exponentials.cpp
  CPU/Math/Lanes.cpp
  CPU/Math/Trigonometry.cpp
  CPU/Ops.cpp
  CPU/PackWeights.cpp
  CPU/Pipeline.cpp
  CPU/PlanScratch.cpp
  CPU/RegionFunction.cpp
  CPU/SelectIsas.cpp
  CPU/SizeEvaluator.cpp
  CPU/Tiling.cpp
  CPU/Vectorizer.cpp
  CPU/WindowEmitter.cpp
  CPU/Winograd.cpp
  GPU/EmitGpuKernels.cpp
  GPU/GpuConvolution.cpp
  GPU/GpuGeneric.cpp
  GPU/GpuKernel.cpp
  Linalg/Arithmetic.cpp
  Linalg/ConvertToLinalg.cpp
  Linalg/Elementwise.cpp
  Linalg/FuseElementwise.cpp
  Linalg/Indexing.cpp
  Linalg/LinalgBuilder.cpp
  Linalg/Movement.cpp
  Linalg/Procedure.cpp
  Linalg/Reduction.cpp
  Linalg/Selection.cpp
  Quantization/Centred.cpp
  Quantization/ExactProduct.cpp
  Quantization/ExpandQuantization.cpp
  LINK NNDialect NNSupport)
