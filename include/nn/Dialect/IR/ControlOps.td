#ifndef NN_DIALECT_IR_CONTROLOPS_TD
#define NN_DIALECT_IR_CONTROLOPS_TD

include "nn/Dialect/IR/Base.td"

// Their blocks may read the values around them, and end in `nn.yield`. They run
// on the CPU. A result's size that differs from path to path is a new symbol.
// They are not pure, since later ops may need that symbol and not the result.
class NN_ControlOp<string mnemonic> : NN_Op<mnemonic> {
  let results = (outs Variadic<NN_Plain>:$results);
  let hasRegionVerifier = 1;
}

def NN_IfOp : NN_ControlOp<"if"> {
  let summary = "Runs one of two blocks, by a condition of one element";
  let arguments = (ins NN_Booleans:$condition);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition attr-dict `:` functional-type(operands, results)
    $thenRegion `else` $elseRegion
  }];
}

def NN_LoopOp : NN_ControlOp<"loop"> {
  let summary = "Runs a block for as long as a condition holds";
  let description = [{
    The block's arguments start as `initial`. It yields the next condition, the
    next arguments, and then any number of items, whose shapes must not change.
    The results are the last arguments, and then each item's values, stacked
    along a new first axis. The loop timeout does not apply if it is `bounded`.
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
