#ifndef NN_DIALECT_IR_SCHEDULEOPS_TD
#define NN_DIALECT_IR_SCHEDULEOPS_TD

include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "nn/Dialect/IR/Base.td"

def NN_DeviceOp : NN_Op<"device", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "A device that the plan uses, other than the CPU";
  let details = [{
    `options` maps strings to strings, for the driver.
  }];
  let example = [{
    nn.device "npu" driver "sim" options {launch_us = "50"}
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$driver, DictionaryAttr:$options);
  let assemblyFormat =
      "$name `driver` $driver `options` $options attr-dict-with-keyword";
  let hasVerifier = 1;
}

class NN_FunctionOp<string mnemonic, dag attributes, list<Trait> traits = []>
    : NN_Op<mnemonic, traits # [FunctionOpInterface, IsolatedFromAbove,
                                HasParent<"::mlir::ModuleOp">]> {
  let arguments = !con((ins SymbolNameAttr:$sym_name,
                            TypeAttrOf<FunctionType>:$function_type),
                       attributes,
                       (ins OptionalAttr<DictArrayAttr>:$arg_attrs,
                            OptionalAttr<DictArrayAttr>:$res_attrs));
  let regions = (region SizedRegion<1>:$body);
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() {
      return getFunctionType().getResults();
    }
    ::mlir::Region *getCallableRegion() { return &getBody(); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

def NN_RegionOp : NN_FunctionOp<"region", (ins StrAttr:$device)> {
  let summary = "Ops that run together on one device";
  let details = [{
    `device` is `cpu`, or the name of an `nn.device`.
  }];
  let example = [{
    nn.region @region0(%x: tensor<4xf32>) -> tensor<4xf32>
        attributes {device = "cpu"} {
      %y = nn.neg %x : (tensor<4xf32>) -> tensor<4xf32>
      nn.yield %y : tensor<4xf32>
    }
  }];
}

def NN_ScheduleOp : NN_FunctionOp<"schedule", (ins
    NN_PreferenceAttr:$preference, OptionalAttr<I64Attr>:$arena_bytes),
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The model, as steps in the order in which they run";
  let details = [{
    Its arguments and results are the model's. Each result comes from a step,
    and no two are the same. It has `arena_bytes` once its memory is planned.
    An `nn.if` or `nn.loop` in it holds steps too. Each further plan of an entry
    is a schedule whose `nn.plan_of` names the first.
  }];
  let example = [{
    nn.region @negate(%x: tensor<4xf32>) -> tensor<4xf32>
        attributes {device = "cpu"} {
      %y = nn.neg %x : (tensor<4xf32>) -> tensor<4xf32>
      nn.yield %y : tensor<4xf32>
    }
    nn.schedule @main(%x: tensor<4xf32>) -> tensor<4xf32>
        attributes {preference = #nn<preference fast>, arena_bytes = 64} {
      %a = nn.step @negate(%x) offsets [0] : (tensor<4xf32>) -> tensor<4xf32>
      %b = nn.step @negate(%a) offsets [-1] : (tensor<4xf32>) -> tensor<4xf32>
      nn.yield %b : tensor<4xf32>
    }
  }];
}

def NN_StepOp : NN_Op<"step", [
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a region";
  let details = [{
    The memory plan gives each result an offset in the arena, or -1 for a model
    output, which is in the caller's buffer. A `resident` result is read only by
    later steps of the same device, and stays there. A device's step that has
    `nn.overlaps` starts with the step before it.
  }];
  let example = [{
    nn.region @negate(%x: tensor<4xf32>) -> tensor<4xf32>
        attributes {device = "cpu"} {
      %y = nn.neg %x : (tensor<4xf32>) -> tensor<4xf32>
      nn.yield %y : tensor<4xf32>
    }
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = nn.step @negate(%x) : (tensor<4xf32>) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<NN_Tensor>:$inputs,
                       OptionalAttr<DenseI64ArrayAttr>:$offsets,
                       OptionalAttr<DenseBoolArrayAttr>:$resident);
  let results = (outs Variadic<NN_Tensor>:$outputs);
  let assemblyFormat = [{
    $callee `(` $inputs `)` (`offsets` $offsets^)? (`resident` $resident^)?
  }] # typeFormat;
}

def NN_YieldOp : NN_Op<"yield", [
    Pure, Terminator,
    DeclareOpInterfaceMethods<RegionBranchTerminatorOpInterface>]> {
  let summary = "Gives the results of the op around it";
  let example = [{
    nn.region @identity(%x: tensor<4xf32>) -> tensor<4xf32>
        attributes {device = "cpu"} {
      nn.yield %x : tensor<4xf32>
    }
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // NN_DIALECT_IR_SCHEDULEOPS_TD
