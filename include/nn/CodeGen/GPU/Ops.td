#ifndef NN_CODEGEN_GPU_OPS_TD
#define NN_CODEGEN_GPU_OPS_TD

include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"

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
    I32EnumCase<"Scratch", 3, "scratch">]> {
  let cppNamespace = "::nn::nngpu";
}

def NNGPU_BufferAttr : AttrDef<NNGPU_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "a byte offset in an input, output or constant, or in scratch";
  let parameters = (ins EnumParameter<NNGPU_BufferSpace>:$space,
                        "uint64_t":$index, "uint64_t":$offset);
  let assemblyFormat = "`<` $space $index `offset` $offset `>`";
}

def NNGPU_ProgramOp : Op<NNGPU_Dialect, "program", [
    Symbol, NoTerminator, SingleBlock, IsolatedFromAbove,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A region, as launches of the kernels in a `gpu.module`";
  let description = [{
    ```mlir
    nngpu.program @region0_program kernels @region0_gpu scratch 0 constants [] {
      nngpu.launch @k0 groups 4
          [#nngpu.buffer<input 0 offset 0>, #nngpu.buffer<output 0 offset 0>]
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, FlatSymbolRefAttr:$kernels,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$scratch_bytes,
                       TypedArrayAttrBase<ElementsAttr, "tensors">:$constants);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $sym_name `kernels` $kernels `scratch` $scratch_bytes `constants` $constants
    attr-dict-with-keyword $body
  }];
}

def NNGPU_LaunchOp : Op<NNGPU_Dialect, "launch", [HasParent<"ProgramOp">]> {
  let summary = "Runs a kernel in `groups` workgroups, with a buffer for each argument";
  let arguments = (ins FlatSymbolRefAttr:$kernel,
                       ConfinedAttr<I64Attr, [IntPositive]>:$groups,
                       TypedArrayAttrBase<NNGPU_BufferAttr, "buffers">:$buffers);
  let assemblyFormat = "$kernel `groups` $groups $buffers attr-dict";
  let hasVerifier = 1;
}

#endif // NN_CODEGEN_GPU_OPS_TD
