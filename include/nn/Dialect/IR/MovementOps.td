#ifndef NN_DIALECT_IR_MOVEMENTOPS_TD
#define NN_DIALECT_IR_MOVEMENTOPS_TD

include "nn/Dialect/IR/Base.td"

def NN_ConstantOp : NN_Op<"constant", [Pure, ConstantLike]> {
  let summary = "A tensor that is known at compile time";
  let details = [{
    Weights are `dense_resource` blobs; only a few elements stand in the IR. A
    constant is not placed: each region that needs it has it. Only packed weights
    are bfloat16, which no graph op takes.
  }];
  let example = [{
    %bias = nn.constant dense<[0.5, 1.5]> : tensor<2xf32>
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs NN_Constant:$result);
  let assemblyFormat = "$value attr-dict custom<ConstantType>(ref($value), type($result))";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def NN_BlockConstantOp : NN_Op<"block_constant", [Pure]> {
  let summary = "A matrix of weights that is quantised in blocks, and stays packed";
  let details = [{
    Each row is cut into blocks of `block_size`, of which the last may be short.
    An element is its block's scale times its code less the block's zero point.
    `codes` has `bits` for each element of each whole block, low bits first.
    Without `zero_points`, they are the middle of the codes' range. Both are unsigned.

    The result is that matrix, or its transpose. Nothing folds it. A product with
    weights that `allow_rounding` may quantise its other factor to 8 bits, in the
    same blocks.
  }];
  let example = [{
    %w = nn.block_constant bits 4 block_size 16 codes dense<87> : tensor<3x8xi8>
        scales dense<0.5> : tensor<3x1xf32> -> tensor<3x16xf32>
  }];
  let arguments = (ins I64Attr:$bits, I64Attr:$block_size, ElementsAttr:$codes,
                       ElementsAttr:$scales, OptionalAttr<ElementsAttr>:$zero_points,
                       UnitAttr:$is_transposed, UnitAttr:$allow_rounding);
  let results = (outs StaticShapeTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    `bits` $bits `block_size` $block_size `codes` $codes `scales` $scales
    (`zero_points` $zero_points^)? attr-dict `->` type($result)
  }];
  let extraClassDeclaration = [{
    // Of the matrix before any transposition.
    int64_t getRows() { return getType().getDimSize(getIsTransposed()); }
    int64_t getDepth() { return getType().getDimSize(!getIsTransposed()); }
    int64_t countBlocks() { return ::llvm::divideCeil(getDepth(), getBlockSize()); }
  }];
  let hasVerifier = 1;
}

class NN_MovementOp<string mnemonic, list<Trait> traits = [NN_MovesElements]>
    : NN_GraphOp<mnemonic, traits # [NN_OneElementType]> {
  let results = (outs NN_Tensor:$result);
  let hasFolder = 1;
}

class NN_RearrangementOp<string mnemonic, list<Trait> traits = []>
    : NN_MovementOp<mnemonic, traits # [NN_MovesElements, NN_Rearranges]>;

def NN_CopyOp : NN_MovementOp<"copy"> {
  let summary = "The same elements, in memory of their own";
  let details = [{
    For a model output that is also an input, a constant or another output.
  }];
  let example = [{
    %y = nn.copy %x : (tensor<4xf32>) -> tensor<4xf32>
  }];
  let arguments = (ins NN_Tensor:$input);
  let assemblyFormat = "$input" # typeFormat;
  let hasFolder = 0;
}

def NN_ReshapeOp : NN_RearrangementOp<"reshape", [NN_ExplicitShape]> {
  let summary = "The same elements in row-major order, with another shape";
  let example = [{
    %y = nn.reshape %x to [s0, 6]
        : (tensor<?x2x3xf32, #nn.dims<s0>>) -> tensor<?x6xf32, #nn.dims<s0>>
  }];
  let arguments = (ins NN_Tensor:$input, NN_Dims:$shape);
  let assemblyFormat = "$input `to` custom<Dims>($shape)" # typeFormat;
}

def NN_BroadcastOp : NN_RearrangementOp<"broadcast", [NN_ExplicitShape]> {
  let summary = "Repeats a tensor to fill a shape, as in NumPy";
  let example = [{
    %y = nn.broadcast %x to [2, 3, 4] : (tensor<3x1xf32>) -> tensor<2x3x4xf32>
  }];
  let arguments = (ins NN_Tensor:$input, NN_Dims:$shape);
  let assemblyFormat = "$input `to` custom<Dims>($shape)" # typeFormat;
}

def NN_TransposeOp : NN_RearrangementOp<"transpose"> {
  let summary = "Axis i of the result is axis permutation[i] of the input";
  let example = [{
    %y = nn.transpose %x permutation [2, 0, 1]
        : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  }];
  let arguments = (ins NN_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = "$input `permutation` $permutation" # typeFormat;
  let hasCanonicalizeMethod = 1;
}

def NN_SliceOp : NN_RearrangementOp<"slice",
                                    [NN_ExplicitShape, NN_Permutable]> {
  let summary = "Element i of the result is element starts + i * strides";
  let details = [{
    A negative stride walks backwards.
  }];
  let example = [{
    %reversed = nn.slice %x starts [9] sizes [5] strides [-2]
        : (tensor<10xf32>) -> tensor<5xf32>
  }];
  let arguments = (ins NN_Tensor:$input, NN_Dims:$starts, NN_Dims:$sizes,
                       NN_Dims:$strides);
  let extraClassDeclaration = [{
    /// Where the result begins in the input, in elements, if it is one run there.
    std::optional<Dim> getContiguousOffset();
  }];
  let assemblyFormat = [{
    $input `starts` custom<Dims>($starts) `sizes` custom<Dims>($sizes)
    `strides` custom<Dims>($strides)
  }] # typeFormat;
}

def NN_ConcatOp : NN_RearrangementOp<"concat", [NN_Permutable]> {
  let summary = "Joins tensors along an axis";
  let example = [{
    %y = nn.concat %a, %b axis 1
        : (tensor<2x3xf32>, tensor<2x5xf32>) -> tensor<2x8xf32>
  }];
  let arguments = (ins Variadic<NN_Tensor>:$inputs, I64Attr:$axis);
  let assemblyFormat = "$inputs `axis` $axis" # typeFormat;
}

def NN_PadOp : NN_MovementOp<"pad", [
    NN_MovesElements, NN_ExplicitShape, NN_Permutable]> {
  let summary = "Extends each axis by `low` elements before and `high` after";
  let details = [{
    `constant` padding holds `value`, a tensor of one element, or zero without
    it. `reflect` mirrors the input without its edge, `symmetric` with it.
    `edge` repeats the nearest element, and `wrap` the whole axis.
  }];
  let example = [{
    %y = nn.pad reflect %x low [0, 1] high [0, 2]
        : (tensor<2x4xf32>) -> tensor<2x7xf32>
  }];
  let arguments = (ins NN_Tensor:$input, Optional<NN_Tensor>:$value,
                       NN_PadModeAttr:$mode, NN_Dims:$low, NN_Dims:$high);
  let assemblyFormat = [{
    $mode operands `low` custom<Dims>($low) `high` custom<Dims>($high)
  }] # typeFormat;
}

def NN_ResizeOp : NN_MovementOp<"resize", [NN_ExplicitShape]> {
  let summary = "Scales an NHWC image to `size`, a height and a width";
  let details = [{
    Output pixel `i` of `out` samples the input, of size `in`, at:

    | `sampling` | `linear` | `nearest` |
    |---|---|---|
    | `asymmetric` | `p = i * in / out` | `floor(p)` |
    | `align_corners` | `p = i * (in - 1) / (out - 1)` | `floor(p + 0.5)` |
    | `half_pixel` | `p = (i + 0.5) * in / out - 0.5` | `floor(p + 0.5)` |
  }];
  let example = [{
    %y = nn.resize linear %x to [8, 6] sampling half_pixel
        : (tensor<1x4x3x2xf32>) -> tensor<1x8x6x2xf32>
  }];
  let arguments = (ins NN_Tensor:$input, NN_InterpolationAttr:$interpolation,
                       NN_SamplingAttr:$sampling, NN_Dims:$size);
  let assemblyFormat = [{
    $interpolation $input `to` custom<Dims>($size) `sampling` $sampling
  }] # typeFormat;
}

def NN_LoadOp : NN_Op<"load", [
    Pure, AllTypesMatch<["otherwise", "result"]>,
    TypesMatchWith<"it loads an element of the tensor", "source", "result",
                   "::llvm::cast<::mlir::ShapedType>($_self).getElementType()">
  ]> {
  let summary = "An element of a tensor, or `otherwise` if it is out of bounds";
  let details = [{
    For the bodies of `linalg.generic` ops. Only the indices on the `checked`
    axes may be out of bounds.
  }];
  let example = [{
    %i = arith.constant 7 : index
    %zero = arith.constant 0.0 : f32
    %element = nn.load %x[%i] checked [0] else %zero : tensor<4xf32> -> f32
  }];
  let arguments = (ins AnyRankedTensor:$source, Variadic<Index>:$indices,
                       AnyType:$otherwise, DenseI64ArrayAttr:$checked);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` `checked` $checked `else` $otherwise attr-dict
    `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

#endif // NN_DIALECT_IR_MOVEMENTOPS_TD
