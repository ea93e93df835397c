#ifndef NN_CODEGEN_GPU_OPS_TD
#define NN_CODEGEN_GPU_OPS_TD

include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "nn/CodeGen/GPU/Attributes.td"
include "nn/Dialect/IR/Attributes.td"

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

    Kernels read dynamic sizes from the `table`, each as an i32. `counts` are the
    dynamic tensors' numbers of elements, which the driver checks.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, FlatSymbolRefAttr:$kernels,
                       ConfinedAttr<I64Attr, [IntNonNegative]>:$scratch_bytes,
                       TypedArrayAttrBase<ElementsAttr, "tensors">:$constants,
                       OptionalAttr<NN_Dims>:$table,
                       OptionalAttr<NN_Dims>:$counts);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $sym_name `kernels` $kernels `scratch` $scratch_bytes `constants` $constants
    attr-dict-with-keyword $body
  }];
}

def NNGPU_LaunchOp : Op<NNGPU_Dialect, "launch", [HasParent<"ProgramOp">]> {
  let summary = "Runs a kernel in `groups` workgroups, with a buffer for each argument";
  let description = [{
    For each buffer, `offsets` has what dynamic sizes add to its offset, and
    `bytes` how many the kernel uses.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, NN_Dim:$groups,
                       TypedArrayAttrBase<NNGPU_BufferAttr, "buffers">:$buffers,
                       OptionalAttr<NN_Dims>:$offsets,
                       OptionalAttr<NN_Dims>:$bytes);
  let assemblyFormat = [{
    $kernel `groups` custom<Dim>($groups) $buffers
    (`offsets` custom<Dims>($offsets)^)? (`bytes` custom<Dims>($bytes)^)? attr-dict
  }];
  let hasVerifier = 1;
}

def NNGPU_AxisOp : Op<NNGPU_Dialect, "axis", [HasParent<"ProgramOp">]> {
  let summary = "Gives a symbol the size of an input's axis";
  let arguments = (ins NN_Dim:$symbol, I64Attr:$input, I64Attr:$axis);
  let assemblyFormat =
      "custom<Dim>($symbol) `=` `input` $input `axis` $axis attr-dict";
}

def NNGPU_ElementOp : Op<NNGPU_Dialect, "element", [HasParent<"ProgramOp">]> {
  let summary = "Gives a symbol an integer from an input, as `nn.size` does";
  let arguments = (ins NN_Dim:$symbol, I64Attr:$input, I64Attr:$offset,
                       UnitAttr:$wide);
  let assemblyFormat = [{
    custom<Dim>($symbol) `=` `input` $input `offset` $offset (`wide` $wide^)?
    attr-dict
  }];
}

defvar NNGPU_Words = AnyTypeOf<[I32, FixedVectorOfRankAndType<[1], [I32]>]>;

def NNGPU_DotOp : Op<NNGPU_Dialect, "dot", [Pure, SameOperandsAndResultType]> {
  let summary = "The sum of the products of two words' four signed bytes";
  let arguments = (ins NNGPU_Words:$lhs, NNGPU_Words:$rhs);
  let results = (outs NNGPU_Words:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
}

def NNGPU_HasMatricesOp : Op<NNGPU_Dialect, "has_matrices", [Pure]> {
  let summary = "Whether the device multiplies float16 matrices of that side";
  let description = [{
    If so, each `side` * `side` / 8 threads are a subgroup, whose sums are
    float32. It is the condition of an `scf.if`, of which a back end translates
    one side at a time.
  }];
  let arguments = (ins I64Attr:$side);
  let results = (outs I1:$result);
  let assemblyFormat = "$side attr-dict";
}

#endif // NN_CODEGEN_GPU_OPS_TD
