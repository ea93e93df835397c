#ifndef NN_CODEGEN_PASSES_TD
#define NN_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

class NN_ModulePass<string name> : Pass<name, "::mlir::ModuleOp">;

// It runs on an `nn.region`, so a pipeline runs it on several in parallel. It
// also takes a module, for each region in that. Passes that make weights or
// symbols are module passes, since those are numbered in the order of making.
class NN_RegionPass<string name> : Pass<name>;

def NN_SignedBytes : Option<"signedBytes", "signed-bytes", "bool", "false",
                            "The target multiplies signed bytes, not unsigned">;

def CheckSizes : NN_ModulePass<"nn-check-sizes"> {
  let summary = "Writes what each op needs of dynamic sizes as nn.require";
  let description = [{
    It does the same for `nn.check`, and for arguments that must agree in size.
    Later passes take the sizes to be right.
  }];
}

def PackBlocks : NN_ModulePass<"nn-pack-blocks"> {
  let summary = "Packs weights that are quantised in blocks, for products and gathers";
  let description = [{
    Both read one layout, so tied embeddings are stored once. Any other use gets
    the weights as floats.
  }];
  let options = [Option<"hasKernel", "has-kernel", "bool", "true",
                        "The target has nnkernel.block_product">];
  let dependentDialects = ["::nn::kernel::KernelDialect"];
}

def FormAttention : NN_ModulePass<"nn-form-attention"> {
  let summary = "Gives float32 attention its own kernel, which reads heads in place";
  let options = [Option<"mayRound", "may-round", "bool", "false",
                        "Its products may round their factors to bfloat16">];
  let dependentDialects = ["::nn::kernel::KernelDialect"];
}

def ExpandComposites : NN_ModulePass<"nn-expand-composites"> {
  let summary = "Writes layer normalisation and attention as smaller ops";
}

def ExpandQuantization : NN_ModulePass<"nn-expand-quantization"> {
  let summary = "Writes quantised ops as integer and float ones";
  let description = [{
    Contractions become exact integer ones. Data movement moves integers, and
    the other ops compute in float32. An 8-bit tensor stays bytes, with the sign
    that the target multiplies.
  }];
  let options = [NN_SignedBytes,
                 Option<"usesNearest", "nearest", "bool", "false",
                        "The target rounds a float to an integer in one "
                        "instruction, and saturates as it narrows">];
}

def ConvertToLinalg : NN_RegionPass<"nn-convert-to-linalg"> {
  let summary = "Writes graph ops as linalg.generic";
  let description = [{
    Constants, reshapes, contiguous slices and concatenations stay, since they
    can often be done without a kernel. Contractions stay for the target's own
    generator. Any other op that has no lowering is an error.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::memref::MemRefDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::tensor::TensorDialect"];
}

def FuseElementwise : NN_RegionPass<"nn-fuse-elementwise"> {
  let summary = "Fuses linalg.generic ops where no work is repeated";
  let options = [Option<"maxTensors", "max-tensors", "unsigned", "0",
                        "The most tensors that a fused op may read; any if 0">];
}

def WidenConvolutions : NN_ModulePass<"nn-widen-convolutions"> {
  let summary = "Gives a convolution with few outputs more channels to compute";
  let description = [{
    Few output channels leave most lanes idle. So each column of the filter gets
    channels of its own, and their shifted results are added.
  }];
}

def PackWeights : NN_ModulePass<"nn-pack-weights"> {
  let summary = "Rewrites contractions as the two that kernels have";
  let description = [{
    Packing is written as graph ops, which fold where the weights are constant
    and run as kernels where they are not.
  }];
  let options = [Option<"winograd", "winograd", "bool", "true",
                        "Uses Winograd's method where it is faster">,
                 NN_SignedBytes,
                 Option<"narrowWeights", "narrow-weights", "bool", "true",
                        "Keeps weights in 16 bits where that loses nothing">,
                 Option<"precision", "precision", "std::string", "\"float32\"",
                        "What products may round their factors to: float32, "
                        "bfloat16 or float16">];
  let dependentDialects = ["::nn::kernel::KernelDialect"];
}

def ChainSteps : NN_ModulePass<"nn-chain-steps"> {
  let summary = "Finds which steps of an 8-bit product can add up in 16 bits";
  let description = [{
    It is for instruction sets that multiply bytes into saturating 16-bit sums.
    The weights stay as they are, and the product gets an order to read them in.
  }];
}

def FormKernels : NN_RegionPass<"nn-form-kernels"> {
  let summary = "Groups ops into kernels, each with its elementwise epilogue";
  let dependentDialects = ["::mlir::linalg::LinalgDialect",
                           "::nn::kernel::KernelDialect"];
}

def PlanScratch : NN_RegionPass<"nn-plan-scratch"> {
  let summary = "Decides where each kernel's result lies";
}

def CPUSelectIsas : NN_ModulePass<"nn-cpu-select-isas"> {
  let summary = "Copies the regions into a module for the target's CPUs";
  let description = [{
    The nested module lists the instruction sets to compile for, which share one
    packing of the weights. The kernel passes and the other `nn-cpu` passes run
    on that module.
  }];
  let options = [
    Option<"target", "target", "std::string", "\"\"",
           "The target triple; this machine's if empty">,
    Option<"cpu", "cpu", "std::string", "\"\"",
           "A CPU's name or `native`; any CPU of the target if empty">,
    Option<"movesWeights", "moves-weights", "bool", "false",
           "Leaves zeros in the originals that only the CPU runs, to save memory">];
}

def CPUWidenTolerances : NN_ModulePass<"nn-cpu-widen-tolerances"> {
  let summary = "Lets devices differ from CPU versions that round their factors";
  let description = [{
    Result checks hold a device against the CPU version, which is then the less
    exact of the two.
  }];
  let options = [Option<"precision", "precision", "std::string", "\"float32\"",
                        "What the CPU versions round to">];
}

def CPUFormBands : NN_RegionPass<"nn-cpu-form-bands"> {
  let summary = "Runs chains of kernels on large images a band of rows at a time";
}

def CPUFormRows : NN_RegionPass<"nn-cpu-form-rows"> {
  let summary = "Runs chains of kernels that read whole rows a few rows at a time";
}

def CPUEmitKernels : NN_ModulePass<"nn-cpu-emit-kernels"> {
  let summary = "Generates vector code for each region and instruction set";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::func::FuncDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect",
                           "::nn::cpu::CPUDialect"];
}

def CPUExpandMath : Pass<"nn-cpu-expand-math"> {
  let summary = "Replaces math functions by polynomials, which vectorise";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect",
                           "::mlir::vector::VectorDialect"];
}

def CPULowerToLLVM : NN_ModulePass<"nn-cpu-lower-to-llvm"> {
  let summary = "Lowers the generated functions to the LLVM dialect";
  let dependentDialects = ["::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

def GPUStoreHalves : NN_RegionPass<"nn-gpu-store-halves"> {
  let summary = "Stores a result as float16 if only products that may round it read it";
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::linalg::LinalgDialect",
                           "::mlir::tensor::TensorDialect"];
}

def GPUFormRows : NN_RegionPass<"nn-gpu-form-rows"> {
  let summary = "Joins the kernels of a normalisation or a softmax into one launch";
  let dependentDialects = ["::nn::kernel::KernelDialect"];
}

def GPUEmitKernels : NN_ModulePass<"nn-gpu-emit-kernels"> {
  let summary = "Gives each region of a GPU a gpu.module and an nngpu.program";
  let options = [Option<"driver", "driver", "std::string", "\"\"",
                        "Only for this driver's devices; for all GPUs if empty">,
                 Option<"precision", "precision", "std::string", "\"float32\"",
                        "What the factors of products may be rounded to">];
}

#endif // NN_CODEGEN_PASSES_TD
