#ifndef NN_CODEGEN_CPU_OPS_TD
#define NN_CODEGEN_CPU_OPS_TD

include "mlir/IR/OpBase.td"

def CPU_Dialect : Dialect {
  let name = "nncpu";
  let cppNamespace = "::nn::cpu";
  let summary = "What the object's tables need to know of the CPU's code";
}

def CPU_ExportOp : Op<CPU_Dialect, "export"> {
  let summary = "Names the function that runs a region on an instruction set";
  let description = [{
    ```mlir
    nncpu.export "region0" for "avx2" as @region0.avx2 scratch 4096 constants []
    ```
  }];
  let arguments = (ins StrAttr:$source, StrAttr:$isa,
                       FlatSymbolRefAttr:$function, I64Attr:$scratch_bytes,
                       TypedArrayAttrBase<ElementsAttr, "tensors">:$constants,
                       OptionalAttr<FlatSymbolRefAttr>:$shape_function);
  let assemblyFormat = [{
    $source `for` $isa `as` $function `scratch` $scratch_bytes
    `constants` $constants (`shapes` $shape_function^)? attr-dict
  }];
  let hasVerifier = 1;
}

#endif // NN_CODEGEN_CPU_OPS_TD
