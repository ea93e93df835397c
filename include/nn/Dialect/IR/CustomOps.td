#ifndef NN_DIALECT_IR_CUSTOMOPS_TD
#define NN_DIALECT_IR_CUSTOMOPS_TD

include "nn/Dialect/IR/Base.td"

def NN_CustomOp : NN_Op<"custom", [NN_Placed]> {
  let summary = "An op that only a device's driver knows";
  let details = [{
    It has no CPU version, and a step of its own. Nothing is known of its
    effects, so it is never merged with another or removed. `options` are bytes
    for the driver. `omitted` holds the ascending positions, among all that the
    source op has, of optional inputs that are left out.
  }];
  let example = [{
    %a, %b = nn.custom "Split" options "\02" (%x)
        : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  }];
  let arguments = (ins StrAttr:$name, DefaultValuedStrAttr<StrAttr, "">:$options,
                       Variadic<NN_Tensor>:$inputs,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$omitted);
  let results = (outs Variadic<NN_Tensor>:$outputs);
  let assemblyFormat = [{
    $name (`options` $options^)? ` ` `(` $inputs `)` (`omitted` $omitted^)?
  }] # typeFormat;
  let hasVerifier = 1;
}

#endif // NN_DIALECT_IR_CUSTOMOPS_TD
