#ifndef NN_DIALECT_IR_INTERFACES_TD
#define NN_DIALECT_IR_INTERFACES_TD

include "mlir/IR/OpBase.td"

def NN_GraphOpInterface : OpInterface<"GraphOp"> {
  let cppNamespace = "::nn";
  let description = "An op of the model, which the partitioner places.";
  let methods = [
    InterfaceMethod<[{
      The result's shape, from the operands and attributes. Emits an error if
      those do not fit together, so it also serves as the op's verifier. What
      can be told only at run time is left in `rules`.
    }], "::mlir::FailureOr<::nn::Dims>", "inferShape",
        (ins "::nn::SizeRules &":$rules)>,
    InterfaceMethod<[{
      Arithmetic operations for one element of the result. A multiply-add
      counts as two.
    }], "int64_t", "getOperationsPerElement", (ins), "", "return 1;">,
    InterfaceMethod<"Checks only the constraints that TableGen states.",
                    "::mlir::LogicalResult", "verifyDefinition", (ins),
                    "return $_op.verifyInvariantsImpl();">
  ];
  let extraClassDeclaration = [{
    /// Both count a dynamic dimension as a typical size.
    double getOperationCount();
    double getBytesMoved();
  }];
  let verify = "return ::nn::detail::verifyGraphOp($_op);";
}

def NN_ActivationOpInterface : OpInterface<"ActivationOp"> {
  let cppNamespace = "::nn";
  let description = "An op that can clamp its own result.";
  let methods = [
    InterfaceMethod<"", "::nn::Activation", "getActivation">,
    InterfaceMethod<"", "void", "setActivation",
                    (ins "::nn::Activation":$activation)>
  ];
}


def NN_PermutableOpInterface : OpInterface<"PermutableOp"> {
  let cppNamespace = "::nn";
  let description = "An op that can work on its operands' axes in any order.";
  let methods = [
    InterfaceMethod<[{
      Rewrites the attributes for operands in which axis `i` has become axis
      `order[i]`.
    }], "void", "permuteAxes", (ins "::llvm::ArrayRef<int64_t>":$order)>
  ];
}

def NN_ControlFlowOpInterface : OpInterface<"ControlFlowOp"> {
  let cppNamespace = "::nn";
  let description = [{
    A branch or loop. Each of its regions is one block of graph ops. A symbol
    that stands alone in an argument's or a result's type gets its value there.
  }];
  let methods = [
    InterfaceMethod<"What the region yields, for each result in turn.",
                    "::mlir::OperandRange", "getYieldedValues",
                    (ins "::mlir::Region &":$region)>,
    InterfaceMethod<"Checks the values that enter and leave the regions.",
                    "::mlir::LogicalResult", "verifyDataFlow">
  ];
  let verify = "return ::llvm::cast<ConcreteOp>($_op).verifyDataFlow();";
  let verifyWithRegions = 1;
}

#endif // NN_DIALECT_IR_INTERFACES_TD
