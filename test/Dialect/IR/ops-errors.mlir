// RUN: nn-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{shapes [2, 3] and [2] do not broadcast}}
  nn.add %a, %b : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{gives shape [2, 3], not [3, 2]}}
  nn.exp %a : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2147483648xf32>) {
  // expected-error @+1 {{shape [2147483648] is past the limits}}
  nn.exp %a : (tensor<2147483648xf32>) -> tensor<2147483648xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{min 2.000000e+00 must not exceed max 1.000000e+00}}
  nn.clamp %a min 2.0 max 1.0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<1x1x1x3xf32>) {
  // expected-error @+1 {{the input must have rank 4, but its shape is [2, 3]}}
  nn.conv2d %a, %b strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<2x3xf32>, tensor<1x1x1x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{the filter must have rank 4}}
  nn.conv2d %a, %b strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<2x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<0x1x1x3xf32>) {
  // expected-error @+1 {{the filter's shape [0, 1, 1, 3] must lie between 1 and}}
  nn.conv2d %a, %b strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<0x1x1x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<3x1x1x3xf32>) {
  // expected-error @+1 {{strides [0, 1] must lie between 1 and}}
  nn.conv2d %a, %b strides [0, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<3x1x1x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<3x1x1x3xf32>) {
  // expected-error @+1 {{padding [-1, 0, 0, 0] must lie between 0 and}}
  nn.conv2d %a, %b strides [1, 1] dilations [1, 1] padding [-1, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<3x1x1x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<3x1x5x3xf32>) {
  // expected-error @+1 {{the window spans 5 columns, but the padded input has only 4}}
  nn.conv2d %a, %b strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<3x1x5x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<3x1x1x2xf32>) {
  // expected-error @+1 {{the filter [3, 1, 1, 2] does not fit the channels of the input [1, 4, 4, 3]}}
  nn.conv2d %a, %b strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<3x1x1x2xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<3x1x1x3xf32>, %c: tensor<2xf32>) {
  // expected-error @+1 {{the bias has shape [2], but there are 3 output channels}}
  nn.conv2d %a, %b, %c strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<3x1x1x3xf32>, tensor<2xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<1x1x1x4xf32>) {
  // expected-error @+1 {{the filter [1, 1, 1, 4] does not fit}}
  nn.depthwise_conv2d %a, %b strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<1x1x1x4xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<3x1x1x4xf32>) {
  // expected-error @+1 {{the filter [3, 1, 1, 4] does not fit}}
  nn.transpose_conv2d %a, %b strides [1, 1] padding [0, 0, 0, 0] : (tensor<1x4x4x3xf32>, tensor<3x1x1x4xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>, %b: tensor<3x1x1x3xf32>) {
  // expected-error @+1 {{padding [2, 2, 0, 0] leaves nothing of 4 rows}}
  nn.transpose_conv2d %a, %b strides [1, 1] padding [2, 2, 0, 0] : (tensor<1x4x4x3xf32>, tensor<3x1x1x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot multiply [2, 3] by [2, 3]}}
  nn.matmul %a, %b : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot multiply [2, 3] by the transpose of [3]}}
  nn.matmul %a, %b transpose_rhs : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x4x3xf32>) {
  // expected-error @+1 {{padding [2, 0, 0, 0] leaves a window of [2, 2] empty}}
  nn.max_pool2d %a window [2, 2] strides [1, 1] padding [2, 0, 0, 0] : (tensor<1x4x4x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{axes [1, 0] must ascend}}
  nn.reduce sum %a axes [1, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  nn.softmax %a axis 2 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot reshape [2, 3] to [5]}}
  nn.reshape %a to [5] : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot broadcast [2, 3] to [2, 6]}}
  nn.broadcast %a to [2, 6] : (tensor<2x3xf32>) -> tensor<2x6xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{[1, 1] is not a permutation of 2 axes}}
  nn.transpose %a permutation [1, 1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{[7, 0] is not a permutation of 2 axes}}
  nn.transpose %a permutation [7, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{starts [0] must have one entry for each of 2 axes}}
  nn.slice %a starts [0] sizes [1, 1] strides [1, 1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{elements 1 to 3 of axis 1 are not all in [2, 3]}}
  nn.slice %a starts [0, 1] sizes [2, 2] strides [1, 2] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs at least one input}}
  nn.concat axis 0 : () -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{cannot join [2, 3] and [2, 4] along axis 0}}
  nn.concat %a, %b axis 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{the value must have one element, but its shape is [2, 3]}}
  nn.pad constant %a, %b low [0, 0] high [0, 0] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{can mirror at most 1 elements of axis 0, not 2}}
  nn.pad reflect %a low [2, 0] high [0, 0] : (tensor<2x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x0x4x3xf32>) {
  // expected-error @+1 {{cannot resize the empty image [1, 0, 4, 3]}}
  nn.resize nearest %a to [4, 4] sampling asymmetric : (tensor<1x0x4x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %i: index, %f: f32) {
  // expected-error @+1 {{has 1 indices for a tensor of rank 2}}
  nn.load %a[%i] checked [] else %f : tensor<2x3xf32> -> f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs 8 bytes, but its resource 'short' has 4}}
  nn.constant dense_resource<short> : tensor<2xf32>
  return
}
{-# dialect_resources: {builtin: {short: "0x040000000000803F"}} #-}

// -----

func.func @f() {
  // expected-error @+1 {{needs 8 bytes, but its resource 'absent' has 0}}
  nn.constant dense_resource<absent> : tensor<2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs a static shape}}
  nn.constant dense_resource<absent> : tensor<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{cannot hold data of type}}
  nn.constant dense<1.0> : tensor<2xf32> -> tensor<3xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs dense or dense_resource data}}
  nn.constant sparse<[0], [1.0]> : tensor<2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{is too large}}
  nn.constant dense<1.0> : tensor<4294967296xf32>
  return
}

// -----

func.func @f(%q: tensor<3x4xf32>, %k: tensor<5x2xf32>) {
  // expected-error @+1 {{the query [3, 4], key [5, 2], value [5, 2] and mask [1, 1] do not fit together}}
  nn.attention %q, %k, %k scale 1.0
      : (tensor<3x4xf32>, tensor<5x2xf32>, tensor<5x2xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %w: tensor<2xf32>) {
  // expected-error @+1 {{weights of shape [2] do not fit the last axis of [2, 3]}}
  nn.layer_norm %x, %w, %w epsilon 1.0
      : (tensor<2x3xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<0xf32>) {
  // expected-error @+1 {{has no element to repeat on axis 0}}
  nn.pad edge %x low [1] high [0] : (tensor<0xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error @+1 {{has too many computed sizes: multiplied out, they pass the limit of 1024 terms}}
  nn.broadcast %x to [s0 + 1, s1 + 1, s2 + 1, s3 + 1, s4 + 1, s5 + 1, s6 + 1, s7 + 1, s8 + 1, s9 + 1, s10 + 1]
      : (tensor<f32>) -> tensor<?x?x?x?x?x?x?x?x?x?x?xf32>
  return
}
