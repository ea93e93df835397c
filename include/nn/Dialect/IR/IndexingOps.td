#ifndef NN_DIALECT_IR_INDEXINGOPS_TD
#define NN_DIALECT_IR_INDEXINGOPS_TD

include "nn/Dialect/IR/Base.td"

def NN_GatherOp : NN_GraphOp<"gather", [
    NN_MovesElements, NN_SameElements<"input", "result">]> {
  let summary = "Reads an axis at indices that are known only at run time";
  let description = [{
    With `axis` 1, `result[i, j, k]` is `input[i, indices[i, j, k], k]`, or zero
    if that index is negative or past the end. The operands have one rank, and
    broadcast against each other on the other axes.
  }];
  let arguments = (ins NN_Tensor:$input, NN_Indices:$indices, I64Attr:$axis);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "operands `axis` $axis" # typeFormat;
  let hasFolder = 1;
}

def NN_ScatterOp : NN_GraphOp<"scatter", [
    NN_SameElements<"input", "updates">, NN_SameElements<"input", "result">]> {
  let summary = "Writes an axis at indices that are known only at run time";
  let description = [{
    The result starts as `input`. With `axis` 1, each `updates[i, j, k]` in turn
    is combined with `result[i, indices[i, j, k], k]`, or replaces it if there
    is no `combine`. It is dropped if that index is negative or past the end.
    `indices` has the rank of `updates`, and broadcasts to its shape.
  }];
  let arguments = (ins NN_Ordered:$input, NN_Indices:$indices,
                       NN_Ordered:$updates, I64Attr:$axis,
                       OptionalAttr<NN_ReductionAttr>:$combine);
  let results = (outs NN_Ordered:$result);
  let assemblyFormat =
      "operands `axis` $axis (`combine` $combine^)?" # typeFormat;
  let hasFolder = 1;
}

def NN_TopKOp : NN_GraphOp<"top_k", []> {
  let summary = "The indices of the `k` greatest elements on the last axis";
  let description = "The greatest comes first, and of equal ones the earliest.";
  let arguments = (ins NN_Number:$input, NN_Dim:$k);
  let results = (outs RankedTensorOf<[I32]>:$result);
  let assemblyFormat = "$input `k` custom<Dim>($k)" # typeFormat;
}

def NN_NonMaxSuppressionOp : NN_GraphOp<"non_max_suppression", []> {
  let summary = "The indices of the best boxes that overlap no better one";
  let description = [{
    `boxes` is [N, 4], each as its least y and x and then its greatest. Each row
    of `scores`, [R, N], gives a row of the result, [R, `count`], which ends in
    -1 where too few boxes are left. The other operands have one element.

    The box with the highest score above `min_score` is taken, the earliest of
    equal ones. It drops each box whose intersection over union with it exceeds
    `max_overlap`, and multiplies the others' scores by `exp(-decay * iou^2)`.
    A box without area overlaps nothing.
  }];
  defvar floats = RankedTensorOf<[F32]>;
  let arguments = (ins floats:$boxes, floats:$scores, floats:$min_score,
                       floats:$max_overlap, Optional<floats>:$decay,
                       NN_Dim:$count);
  let results = (outs RankedTensorOf<[I32]>:$result);
  let assemblyFormat = "operands `count` custom<Dim>($count)" # typeFormat;
}

def NN_ProcedureOp : NN_Op<"procedure", [Pure, NoTerminator, SingleBlock]> {
  let summary = "Serial code that fills a tensor";
  let description = [{
    What `linalg.generic` cannot express is lowered to this. The body's argument
    is the result's memory, as a memref. The body holds `scf`, `arith` and
    `math` ops, reads other tensors with `tensor.extract`, and checks its own
    indices. The result starts as `initial`, if there is one.
  }];
  let arguments = (ins Optional<AnyRankedTensor>:$initial);
  let results = (outs AnyRankedTensor:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`from` $initial^ `:` type($initial))? attr-dict-with-keyword
    `:` type($result) $region
  }];
  let hasVerifier = 1;
}

#endif // NN_DIALECT_IR_INDEXINGOPS_TD
