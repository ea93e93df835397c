#ifndef NN_DIALECT_IR_REDUCTIONOPS_TD
#define NN_DIALECT_IR_REDUCTIONOPS_TD

include "nn/Dialect/IR/Base.td"

class NN_PoolOp<string mnemonic, string meaning, Type tensor>
    : NN_GraphOp<mnemonic, [NN_OneElementType, NN_ActivationOpInterface],
                 NN_Counted> {
  let summary = meaning;
  let details = [{
    `padding` lets the window reach above, below, left and right of the NHWC
    input. What lies there does not count.
  }];
  let example = "\n    %y = nn." # mnemonic # [{ %x window [3, 3] strides [2, 2]
        padding [1, 1, 1, 1] : (tensor<1x8x8x4xf32>) -> tensor<1x4x4x4xf32>
  }];
  let arguments = (ins tensor:$input, NN_Ints<2>:$window, NN_Ints<2>:$strides,
                       NN_Ints<4>:$padding, NN_FusedActivation:$activation);
  let results = (outs tensor:$result);
  let assemblyFormat = [{
    $input `window` $window `strides` $strides `padding` $padding
  }] # activationFormat # typeFormat;
}

def NN_MaxPool2DOp
    : NN_PoolOp<"max_pool2d", "The maximum of each window", NN_Number>;
def NN_AvgPool2DOp : NN_PoolOp<"avg_pool2d", "The mean of each window", NN_Real>;

def NN_ReduceOp : NN_GraphOp<"reduce", [NN_OneElementType, NN_Permutable],
                             NN_Counted> {
  let summary = "Combines the elements along some axes";
  let details = [{
    `axes` ascend, and stay in the result with size 1. The mean of integers is
    summed in 64 bits and rounds towards zero. Booleans take `max` and `min`. A
    NaN among the elements makes the result NaN.
  }];
  let example = [{
    %y = nn.reduce mean %x axes [1, 2]
        : (tensor<1x7x7x8xf32>) -> tensor<1x1x1x8xf32>
  }];
  let arguments = (ins NN_Ordered:$input, NN_ReductionAttr:$kind,
                       DenseI64ArrayAttr:$axes);
  let results = (outs NN_Ordered:$result);
  let assemblyFormat = "$kind $input `axes` $axes" # typeFormat;
  let hasFolder = 1;
}

def NN_CumSumOp : NN_GraphOp<"cumsum", [NN_OneElementType, NN_Serial]> {
  let summary = "The sum of each element and those before it on an axis";
  let details = [{
    The running sum of floats is a float64.
  }];
  let example = [{
    %y = nn.cumsum %x axis 1 : (tensor<2x5xi32>) -> tensor<2x5xi32>
  }];
  let arguments = (ins NN_Number:$input, I64Attr:$axis);
  let results = (outs NN_Number:$result);
  let assemblyFormat = "$input `axis` $axis" # typeFormat;
  let hasFolder = 1;
}

class NN_SoftmaxBase<string mnemonic, string meaning>
    : NN_GraphOp<mnemonic, [NN_OneElementType, NN_Permutable]> {
  let summary = meaning;
  let example = "\n    %y = nn." # mnemonic # [{ %x axis 1 : (tensor<2x10xf32>) -> tensor<2x10xf32>
  }];
  let arguments = (ins NN_Real:$input, I64Attr:$axis);
  let results = (outs NN_Real:$result);
  let assemblyFormat = "$input `axis` $axis" # typeFormat;
}

def NN_SoftmaxOp
    : NN_SoftmaxBase<"softmax", "exp(x) / sum(exp(x)) along an axis">;
def NN_LogSoftmaxOp
    : NN_SoftmaxBase<"log_softmax", "x - log(sum(exp(x))) along an axis">;

def NN_LayerNormOp : NN_GraphOp<"layer_norm"> {
  let summary = "Normalises the last axis";
  let details = [{
    `(x - mean) / sqrt(variance + epsilon) * scale + bias`, where `scale` and
    `bias` have the size of that axis.
  }];
  let example = [{
    %y = nn.layer_norm %x, %scale, %bias epsilon 1.0e-5
        : (tensor<3x8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<3x8xf32>
  }];
  let arguments = (ins NN_Real:$input, NN_Real:$scale, NN_Real:$bias,
                       F32Attr:$epsilon);
  let results = (outs NN_Real:$result);
  let assemblyFormat = "operands `epsilon` $epsilon" # typeFormat;
}

#endif // NN_DIALECT_IR_REDUCTIONOPS_TD
