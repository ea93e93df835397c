#ifndef NN_DIALECT_IR_QUANTIZATIONOPS_TD
#define NN_DIALECT_IR_QUANTIZATIONOPS_TD

include "nn/Dialect/IR/ElementwiseOps.td"

def NN_QuantizedTensor : RankedTensorOf<[NN_Quantized]>;

def NN_QuantizeOp
    : NN_ElementwiseOp<"quantize", "The nearest number of a quantised type"> {
  let details = [{
    Ties go to the even multiple of the scale, and NaN to the least number.
  }];
  let example = [{
    %q = nn.quantize %x
        : (tensor<4xf32>) -> tensor<4x!quant.uniform<i8:f32, 0.5:3>>
  }];
  let arguments = (ins NN_Real:$input);
  let results = (outs NN_QuantizedTensor:$result);
  // It has a folder of its own.
  let extraClassDefinition = inference;
}

def NN_DequantizeOp
    : NN_ElementwiseOp<"dequantize", "scale * (stored - zero point)"> {
  let example = [{
    %x = nn.dequantize %q
        : (tensor<4x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<4xf32>
  }];
  let arguments = (ins NN_QuantizedTensor:$input);
  let results = (outs RankedTensorOf<[F32]>:$result);
}

def NN_StorageCastOp : NN_ElementwiseOp<"storage_cast",
    "A quantised tensor's stored integers, or the reverse", []> {
  let example = [{
    %stored = nn.storage_cast %q
        : (tensor<4x!quant.uniform<i8:f32, 0.5:3>>) -> tensor<4xi8>
  }];
  let arguments = (ins NN_Number:$input);
  let results = (outs NN_Number:$result);
  let hasVerifier = 1;
}

def NN_SaturateOp : NN_ElementwiseOp<"saturate",
    "The nearest integer within [min, max]", []> {
  let details = [{
    It rounds as `nn.quantize` does. The bounds are below 2^22 in magnitude.
  }];
  let example = [{
    %y = nn.saturate %x min -128 max 127 : (tensor<4xf32>) -> tensor<4xi16>
  }];
  let arguments = (ins RankedTensorOf<[F32]>:$input, SI32Attr:$min,
                       SI32Attr:$max);
  let results = (outs RankedTensorOf<[I16, I32]>:$result);
  let assemblyFormat = "$input `min` $min `max` $max" # typeFormat;
  let hasVerifier = 1;
}

def NN_NearestOp : NN_ElementwiseOp<"nearest",
    "The nearest integer, of a number that is known to have one", []> {
  let details = [{
    It rounds as `nn.saturate` does. For NaN, or beyond the range of i32, the
    result may be any integer.
  }];
  let example = [{
    %y = nn.nearest %x : (tensor<4xf32>) -> tensor<4xi32>
  }];
  let arguments = (ins RankedTensorOf<[F32]>:$input);
  let results = (outs RankedTensorOf<[I32]>:$result);
  let assemblyFormat = "$input" # typeFormat;
}

#endif // NN_DIALECT_IR_QUANTIZATIONOPS_TD
