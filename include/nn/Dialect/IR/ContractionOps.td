#ifndef NN_DIALECT_IR_CONTRACTIONOPS_TD
#define NN_DIALECT_IR_CONTRACTIONOPS_TD

include "nn/Dialect/IR/Base.td"

class NN_ContractionOp<string mnemonic>
    : NN_GraphOp<mnemonic, [NN_Contraction, NN_ActivationOpInterface],
                 NN_Counted> {
  let results = (outs NN_Number:$result);
}

class NN_ConvolutionOp<string mnemonic> : NN_ContractionOp<mnemonic> {
  let arguments = (ins NN_Number:$input, NN_Number:$filter,
                       Optional<NN_Number>:$bias,
                       NN_Ints<2>:$strides, NN_Ints<2>:$dilations,
                       NN_Ints<4>:$padding, NN_FusedActivation:$activation);
  let assemblyFormat = [{
    operands `strides` $strides `dilations` $dilations `padding` $padding
  }] # activationFormat # typeFormat;
  let hasCanonicalizeMethod = 1;
}

def NN_Conv2DOp : NN_ConvolutionOp<"conv2d"> {
  let summary = "Convolution, grouped or not";
  let details = [{
    The input is [N, H, W, C], the filter [O, KH, KW, C / groups] and the bias
    [O]. `padding` is the zeros above, below, left and right of the input.
  }];
  let example = [{
    %y = nn.conv2d %x, %w, %b strides [2, 2] dilations [1, 1]
        padding [0, 1, 0, 1] activation relu
        : (tensor<1x8x8x3xf32>, tensor<16x3x3x3xf32>, tensor<16xf32>)
        -> tensor<1x4x4x16xf32>
  }];
}

def NN_DepthwiseConv2DOp : NN_ConvolutionOp<"depthwise_conv2d"> {
  let summary = "Convolution of each channel on its own";
  let details = [{
    As `nn.conv2d`, with a filter of [1, KH, KW, C * M]. Output channel `o`
    reads input channel `o / M`.
  }];
  let example = [{
    %y = nn.depthwise_conv2d %x, %w strides [1, 1] dilations [1, 1]
        padding [1, 1, 1, 1]
        : (tensor<1x8x8x4xf32>, tensor<1x3x3x8xf32>) -> tensor<1x8x8x8xf32>
  }];
}

def NN_TransposeConv2DOp : NN_ContractionOp<"transpose_conv2d"> {
  let summary = "The transpose of a convolution";
  let details = [{
    Each input pixel adds the filter, [O, KH, KW, C], to an image of
    `(H - 1) * stride + KH` rows. `padding` is then cut from above, below, left
    and right; a negative amount extends the image with zeros. The bias is
    added last.
  }];
  let example = [{
    %y = nn.transpose_conv2d %x, %w strides [2, 2] padding [0, 1, 0, 1]
        : (tensor<1x4x4x8xf32>, tensor<2x3x3x8xf32>) -> tensor<1x8x8x2xf32>
  }];
  let arguments = (ins NN_Number:$input, NN_Number:$filter,
                       Optional<NN_Number>:$bias,
                       NN_Ints<2>:$strides, NN_Ints<4>:$padding,
                       NN_FusedActivation:$activation);
  let assemblyFormat = "operands `strides` $strides `padding` $padding"
                       # activationFormat # typeFormat;
}

def NN_MatMulOp : NN_ContractionOp<"matmul"> {
  let summary = "Matrix product, and fully connected layer";
  let details = [{
    [..., M, K] times [..., K, N], or times [..., N, K] with `transpose_rhs`.
    The leading dimensions broadcast. The bias is [N].
  }];
  let example = [{
    %y = nn.matmul %x, %w, %b transpose_rhs activation relu
        : (tensor<2x5x8xf32>, tensor<3x8xf32>, tensor<3xf32>) -> tensor<2x5x3xf32>
  }];
  let arguments = (ins NN_Number:$lhs, NN_Number:$rhs, Optional<NN_Number>:$bias,
                       UnitAttr:$transpose_rhs, NN_FusedActivation:$activation);
  let assemblyFormat = "operands (`transpose_rhs` $transpose_rhs^)?"
                       # activationFormat # typeFormat;
}

def NN_AttentionOp : NN_GraphOp<"attention", [NN_OneElementType], NN_Counted> {
  let summary = "softmax(scale * query * transpose(key) + mask) * value";
  let details = [{
    `query` is [..., L, D], `key` [..., S, D] and `value` [..., S, E]. The mask
    broadcasts to [L, S], and all the leading dimensions against each other.
    Heads that share their keys are thus an axis on which `key` has size 1.

    With a `window`, query `i` sees only the keys from `i + window[0]` to
    `i + window[1]`. Causality is a window that ends at the number of past keys.
    A `cap` c above 0 makes each scaled score s into `c * tanh(s / c)`.

    A query that sees no key has NaN for its weights, unless it `clears_hidden`.
    It then gives zeros. With `clears_nan` every query whose weights are NaN does.
  }];
  let example = [{
    %y = nn.attention %q, %k, %v scale 0.25 window [-3, 2]
        : (tensor<4x7x16xf32>, tensor<4x9x16xf32>, tensor<4x9x8xf32>)
        -> tensor<4x7x8xf32>
  }];
  let arguments = (ins NN_Real:$query, NN_Real:$key, NN_Real:$value,
                       Optional<NN_Real>:$mask, F32Attr:$scale,
                       OptionalAttr<NN_Dims>:$window,
                       DefaultValuedAttr<F32Attr, "0.0">:$cap,
                       UnitAttr:$clears_hidden, UnitAttr:$clears_nan);
  let results = (outs NN_Real:$result);
  let assemblyFormat = [{
    operands `scale` $scale (`window` custom<Dims>($window)^)? (`cap` $cap^)?
    (`clears_hidden` $clears_hidden^)? (`clears_nan` $clears_nan^)?
  }] # typeFormat;
}

#endif // NN_DIALECT_IR_CONTRACTIONOPS_TD
