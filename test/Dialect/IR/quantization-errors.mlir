// RUN: nn-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x!quant.uniform<i8:f32:0, {1.0, 2.0}>>) {
  // expected-error @+1 {{quantised along an axis or in more than 16 bits, which only a constant can be}}
  nn.dequantize %a : (tensor<2x!quant.uniform<i8:f32:0, {1.0, 2.0}>>) -> tensor<2xf32>
  return
}

// -----

func.func @f() {
  %c = nn.constant dense<1> : tensor<3xi8> -> tensor<3x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
  // expected-error @+1 {{has 2 scales for axis 0 of [3]}}
  nn.dequantize %c : (tensor<3x!quant.uniform<i8:f32:0, {1.0, 2.0}>>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{has zero point 200, which is outside the stored range, [-128, 127]}}
  nn.quantize %a : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32, 1.0:200>>
  return
}

// -----

func.func @f(%a: tensor<2xi8>) {
  // expected-error @+1 {{needs a quantised type and its storage type}}
  nn.storage_cast %a : (tensor<2xi8>) -> tensor<2x!quant.uniform<u8:f32, 1.0>>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{bounds [0, 40000] must ascend and fit in 16 bits}}
  nn.saturate %a min 0 max 40000 : (tensor<2xf32>) -> tensor<2xi16>
  return
}

// -----

func.func @f(%a: tensor<2x2xi32>) {
  // expected-error @+1 {{on integers, multiplies i16 by i8 or i16}}
  nn.matmul %a, %a : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  return
}

// -----

func.func @f(%a: tensor<2x2xi16>) {
  // expected-error @+1 {{mixes elements of type 'i16' and 'f32'}}
  nn.matmul %a, %a : (tensor<2x2xi16>, tensor<2x2xi16>) -> tensor<2x2xf32>
  return
}
