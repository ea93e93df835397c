#ifndef NN_DIALECT_IR_DIALECT_TD
#define NN_DIALECT_IR_DIALECT_TD

include "mlir/IR/OpBase.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::nn";
  let summary = "Neural network graphs, and the schedules that run them";
  let description = [{
    Graph ops compute one tensor from others. Images are NHWC and padding is
    explicit. Regions, steps and the schedule say where and in what order the
    graph ops run.

    An op on quantised tensors means: dequantise the operands, compute, and
    quantise to the result's type.

    A dynamic size is an expression of symbols, in the type's encoding:
    `tensor<?x?x8xf32, #nn.dims<s0, div(s1 + 1, 2)>>`. A symbol gets its value
    where it first stands alone as a size of an argument, or of a result of
    `nn.if` or `nn.loop`, or else from `nn.size`. Ops that come later in that
    block, or inside those, may use it.
  }];
  let extraClassDeclaration = [{
    /// Owns the sizes of this context's types and attributes.
    DimUniquer sizes;
  }];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
}

#endif // NN_DIALECT_IR_DIALECT_TD
