#ifndef NN_CODEGEN_COMMON_INTERFACES_TD
#define NN_CODEGEN_COMMON_INTERFACES_TD

include "mlir/IR/OpBase.td"

def NN_LinalgLoweringOpInterface : OpInterface<"LinalgLoweringOp"> {
  let cppNamespace = "::nn";
  let description = "A graph op that `nn-convert-to-linalg` can lower.";
  let methods = [
    InterfaceMethod<[{
      Builds what replaces the op's result. That is the result itself if the op
      is to stay.
    }], "::mlir::Value", "lowerToLinalg", (ins "::nn::LinalgBuilder &":$builder)>
  ];
}

#endif // NN_CODEGEN_COMMON_INTERFACES_TD
