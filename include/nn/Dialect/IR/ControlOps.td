#ifndef NN_DIALECT_IR_CONTROLOPS_TD
#define NN_DIALECT_IR_CONTROLOPS_TD

include "mlir/Interfaces/ControlFlowInterfaces.td"
include "nn/Dialect/IR/Base.td"

// Their blocks may read the values around them, and end in `nn.yield`. The CPU
// steers them. A result's size that differs from path to path is a new symbol.
// They are not pure, since later ops may need that symbol and not the result.
class NN_ControlOp<string mnemonic, list<string> overrides = []>
    : NN_Op<mnemonic, [
        NN_Placed, NN_CpuOnly,
        // Its verifier goes first, since MLIR's takes the counts to be right.
        DeclareOpInterfaceMethods<NN_ControlFlowOpInterface>,
        DeclareOpInterfaceMethods<RegionBranchOpInterface,
                                  overrides # ["areTypesCompatible"]>]> {
  let results = (outs Variadic<NN_Plain>:$results);
}

def NN_IfOp : NN_ControlOp<"if"> {
  let summary = "Runs one of two blocks, by a condition of one element";
  let example = [{
    %y = nn.if %flag : (tensor<i1>) -> tensor<i32> {
      %one = nn.constant dense<1> : tensor<i32>
      nn.yield %one : tensor<i32>
    } else {
      %two = nn.constant dense<2> : tensor<i32>
      nn.yield %two : tensor<i32>
    }
  }];
  let arguments = (ins NN_Booleans:$condition);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition attr-dict `:` functional-type(operands, results)
    $thenRegion `else` $elseRegion
  }];
}

def NN_LoopOp : NN_ControlOp<"loop", ["getEntrySuccessorOperands"]> {
  let summary = "Runs a block for as long as a condition holds";
  let details = [{
    The block's arguments start as `initial`. It yields the next condition, the
    next arguments, and then any number of items, whose shapes must not change.
    The results are the last arguments, and then each item's values, stacked
    along a new first axis. The loop timeout does not apply if it is `bounded`.
  }];
  let example = [{
    %last = nn.loop %enter(%first) : (tensor<i1>, tensor<i32>) -> tensor<i32> {
    ^bb0(%i: tensor<i32>):
      %limit = nn.constant dense<100> : tensor<i32>
      %next = nn.add %i, %i : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %again = nn.compare lt %next, %limit
          : (tensor<i32>, tensor<i32>) -> tensor<i1>
      nn.yield %again, %next : tensor<i1>, tensor<i32>
    }
  }];
  let arguments = (ins NN_Booleans:$condition, Variadic<NN_Plain>:$initial,
                       UnitAttr:$bounded);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    (`bounded` $bounded^)? $condition `(` $initial `)` attr-dict
    `:` functional-type(operands, results) $body
  }];
}

#endif // NN_DIALECT_IR_CONTROLOPS_TD
