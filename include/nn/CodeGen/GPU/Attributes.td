#ifndef NN_CODEGEN_GPU_ATTRIBUTES_TD
#define NN_CODEGEN_GPU_ATTRIBUTES_TD

include "mlir/IR/EnumAttr.td"

def NNGPU_Dialect : Dialect {
  let name = "nngpu";
  let cppNamespace = "::nn::nngpu";
  let summary = "The launches that run a region on a GPU";
  let useDefaultAttributePrinterParser = 1;
}

// The numbers are those of `nn_gpu_space`.
def NNGPU_BufferSpace : I32Enum<"BufferSpace", "where a buffer lies", [
    I32EnumCase<"Input", 0, "input">, I32EnumCase<"Output", 1, "output">,
    I32EnumCase<"Constant", 2, "constant">,
    I32EnumCase<"Scratch", 3, "scratch">,
    I32EnumCase<"Working", 4, "working">, I32EnumCase<"Table", 5, "table">]> {
  let cppNamespace = "::nn::nngpu";
}

def NNGPU_BufferAttr : AttrDef<NNGPU_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "a byte offset in one of a step's memories";
  let parameters = (ins EnumParameter<NNGPU_BufferSpace>:$space,
                        "uint64_t":$index, "uint64_t":$offset);
  let assemblyFormat = "`<` $space $index `offset` $offset `>`";
}

#endif // NN_CODEGEN_GPU_ATTRIBUTES_TD
