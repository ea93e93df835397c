#ifndef NN_DIALECT_IR_SIZEOPS_TD
#define NN_DIALECT_IR_SIZEOPS_TD

include "nn/Dialect/IR/Base.td"

def NN_SizesOp : NN_GraphOp<"sizes", []> {
  let summary = "A tensor whose elements are expressions of symbols";
  let example = [{
    %shape = nn.sizes [s0, 2 * s1 + 1] as [2] : tensor<2xi64>
  }];
  let arguments = (ins NN_Dims:$values, DenseI64ArrayAttr:$shape);
  let results = (outs NN_Indices:$result);
  let assemblyFormat =
      "custom<Dims>($values) `as` $shape attr-dict `:` type($result)";
}

def NN_SizeOp : NN_Op<"size"> {
  let summary = "Gives a symbol the value of an element of a tensor";
  let details = [{
    `index` counts in row-major order. The value is clamped to a magnitude of
    2^31, and to 0 from below unless the symbol is a `v`. Like a constant, the
    op is not placed: each region that needs it has it.
  }];
  let example = [{
    nn.size s0 = %shape[1] : tensor<2xi64>
  }];
  let arguments = (ins NN_Indices:$input, I64Attr:$index, NN_Dim:$symbol);
  let assemblyFormat = [{
    custom<Dim>($symbol) `=` $input `[` $index `]` attr-dict `:` type($input)
  }];
  let hasVerifier = 1;
}

def NN_IotaOp : NN_GraphOp<"iota", [NN_ExplicitShape]> {
  let summary = "0, 1, 2 ... up to before `count`";
  let example = [{
    %positions = nn.iota s0 : tensor<?xi32, #nn.dims<s0>>
  }];
  let arguments = (ins NN_Dim:$count);
  let results = (outs RankedTensorOf<[I32]>:$result);
  let assemblyFormat = "custom<Dim>($count) attr-dict `:` type($result)";
}

def NN_CheckOp : NN_Op<"check", [NN_Placed, NN_CpuOnly]> {
  let summary = "Ends the run with the caller's error if an element is wrong";
  let details = [{
    Each element must lie between `low` and `high`. For integers, `text` names
    them, such as "an index". For booleans it is the whole message.
  }];
  let example = [{
    nn.check %indices "an index" between 0 and 99 : tensor<5xi32>
  }];
  let arguments = (ins RankedTensorOf<[I1, I32, I64]>:$input, StrAttr:$text,
                       NN_Dim:$low, NN_Dim:$high);
  let assemblyFormat = [{
    $input $text `between` custom<Dim>($low) `and` custom<Dim>($high) attr-dict
    `:` type($input)
  }];
}

def NN_RequireOp : NN_Op<"require"> {
  let summary = "Ends the run with the caller's error if a value is negative";
  let details = [{
    Code generation writes all checks as these. In `message`, each `%d` stands
    for the next of `details`, and `%%` for a percent sign.
  }];
  let example = [{
    nn.require [s0 - 3] else "the length is %d, below 3" [s0]
  }];
  let arguments = (ins NN_Dims:$values, StrAttr:$message, NN_Dims:$details);
  let assemblyFormat =
      "custom<Dims>($values) `else` $message custom<Dims>($details) attr-dict";
  let hasVerifier = 1;
}

def NN_DimOp : NN_Op<"dim", [Pure]> {
  let summary = "An expression of symbols, for scalar code";
  let example = [{
    %rows = nn.dim div(s0 + 1, 2)
  }];
  let arguments = (ins NN_Dim:$value);
  let results = (outs Index:$result);
  let assemblyFormat = "custom<Dim>($value) attr-dict";
}

#endif // NN_DIALECT_IR_SIZEOPS_TD
