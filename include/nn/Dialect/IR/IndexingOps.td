#ifndef NN_DIALECT_IR_INDEXINGOPS_TD
#define NN_DIALECT_IR_INDEXINGOPS_TD

include "nn/Dialect/IR/Base.td"

def NN_GatherOp : NN_GraphOp<"gather", [
    NN_MovesElements, NN_Permutable, NN_SameElements<"input", "result">]> {
  let summary = "Reads an axis at indices that are known only at run time";
  let details = [{
    With `axis` 1, `result[i, j, k]` is `input[i, indices[i, j, k], k]`, or zero
    if that index is negative or past the end. The operands have one rank, and
    broadcast against each other on the other axes.
  }];
  let example = [{
    %rows = nn.gather %table, %indices axis 0
        : (tensor<100x8xf32>, tensor<5x1xi32>) -> tensor<5x8xf32>
  }];
  let arguments = (ins NN_Tensor:$input, NN_Indices:$indices, I64Attr:$axis);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "operands `axis` $axis" # typeFormat;
  let hasFolder = 1;
}

def NN_ScatterOp : NN_GraphOp<"scatter", [
    NN_Serial,
    NN_SameElements<"input", "updates">, NN_SameElements<"input", "result">]> {
  let summary = "Writes an axis at indices that are known only at run time";
  let details = [{
    The result starts as `input`. With `axis` 1, each `updates[i, j, k]` in turn
    is combined with `result[i, indices[i, j, k], k]`, or replaces it if there
    is no `combine`. It is dropped if that index is negative or past the end.
    `indices` has the rank of `updates`, and broadcasts to its shape.
  }];
  let example = [{
    %y = nn.scatter %x, %indices, %updates axis 0 combine sum
        : (tensor<10xf32>, tensor<3xi32>, tensor<3xf32>) -> tensor<10xf32>
  }];
  let arguments = (ins NN_Ordered:$input, NN_Indices:$indices,
                       NN_Ordered:$updates, I64Attr:$axis,
                       OptionalAttr<NN_ReductionAttr>:$combine);
  let results = (outs NN_Ordered:$result);
  let assemblyFormat =
      "operands `axis` $axis (`combine` $combine^)?" # typeFormat;
  let hasFolder = 1;
}

def NN_TopKOp : NN_GraphOp<"top_k", [NN_Serial, NN_ExplicitShape]> {
  let summary = "The indices of the `k` greatest elements on the last axis";
  let details = [{
    The greatest comes first, and of equal ones the earliest.
  }];
  let example = [{
    %best = nn.top_k %scores k 5 : (tensor<2x1000xf32>) -> tensor<2x5xi32>
  }];
  let arguments = (ins NN_Number:$input, NN_Dim:$k);
  let results = (outs RankedTensorOf<[I32]>:$result);
  let assemblyFormat = "$input `k` custom<Dim>($k)" # typeFormat;
}

def NN_NonMaxSuppressionOp : NN_GraphOp<"non_max_suppression", [NN_Serial]> {
  let summary = "The indices of the best boxes that overlap no better one";
  let details = [{
    `boxes` is [N, 4], each as its least y and x and then its greatest. Each row
    of `scores`, [R, N], gives a row of the result, [R, `count`], which ends in
    -1 where too few boxes are left. The other operands have one element.

    The box with the highest score above `min_score` is taken, the earliest of
    equal ones. It drops each box whose intersection over union with it exceeds
    `max_overlap`, and multiplies the others' scores by `exp(-decay * iou^2)`.
    A box without area overlaps nothing.
  }];
  let example = [{
    %kept = nn.non_max_suppression %boxes, %scores, %least, %overlap count 10
        : (tensor<50x4xf32>, tensor<3x50xf32>, tensor<f32>, tensor<f32>)
        -> tensor<3x10xi32>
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
  let details = [{
    What `linalg.generic` cannot express is lowered to this. The body's argument
    is the result's memory, as a memref. The body holds `scf`, `arith` and
    `math` ops, reads other tensors with `tensor.extract`, and checks its own
    indices. The result starts as `initial`, if there is one.
  }];
  let example = [{
    %y = nn.procedure : tensor<1xf32> {
    ^bb0(%memory: memref<1xf32>):
      %first = arith.constant 0 : index
      %one = arith.constant 1.0 : f32
      memref.store %one, %memory[%first] : memref<1xf32>
    }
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
