// RUN: nn-opt %s --nn-fuse-ops --cse | nn-opt | FileCheck %s

!x = tensor<2x4xf32>
!row = tensor<2x1xf32>
!one = tensor<f32>

// (x w + [1, 2]) * [10, 100] is x (w * [10, 100]) + [10, 200].
// CHECK-LABEL: @scale_and_bias
// CHECK-DAG: %[[W:.*]] = nn.constant dense<{{\[\[}}1.000000e+01, 2.000000e+02], [3.000000e+01, 4.000000e+02]]>
// CHECK-DAG: %[[B:.*]] = nn.constant dense<[1.000000e+01, 2.000000e+02]>
// CHECK: %[[Y:.*]] = nn.matmul %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @scale_and_bias(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %w = nn.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %bias = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %scale = nn.constant dense<[10.0, 100.0]> : tensor<2xf32>
  %0 = nn.matmul %x, %w : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = nn.add %0, %bias : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %2 = nn.mul %1, %scale : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// A weight would overflow, though the product may not.
// CHECK-LABEL: @scale_too_large
// CHECK: nn.matmul
// CHECK-NEXT: nn.mul
func.func @scale_too_large(%x: tensor<3x1xf32>) -> tensor<3x1xf32> {
  %w = nn.constant dense<1.0e30> : tensor<1x1xf32>
  %0 = nn.matmul %x, %w : (tensor<3x1xf32>, tensor<1x1xf32>) -> tensor<3x1xf32>
  %1 = nn.mul %0, %w : (tensor<3x1xf32>, tensor<1x1xf32>) -> tensor<3x1xf32>
  return %1 : tensor<3x1xf32>
}

// CHECK-LABEL: @above_a_reshape
// CHECK-NEXT: nn.matmul
// CHECK-NEXT: nn.tanh {{.*}} -> tensor<2x4xf32>
// CHECK-NEXT: nn.reshape
func.func @above_a_reshape(%x: !x, %w: tensor<4x4xf32>) -> tensor<8xf32> {
  %0 = nn.matmul %x, %w : (!x, tensor<4x4xf32>) -> !x
  %1 = nn.reshape %0 to [8] : (!x) -> tensor<8xf32>
  %2 = nn.tanh %1 : (tensor<8xf32>) -> tensor<8xf32>
  return %2 : tensor<8xf32>
}

// The second has another constant, and so is no GELU.
// CHECK-LABEL: @gelu
// CHECK: %[[GELU:.*]] = nn.gelu %arg0 :
// CHECK-NOT: nn.gelu
// CHECK: return %[[GELU]],
func.func @gelu(%x: !x) -> (!x, !x) {
  %root = nn.constant dense<1.41421354> : !one
  %one = nn.constant dense<1.0> : !one
  %half = nn.constant dense<0.5> : !one
  %other = nn.constant dense<0.501> : !one
  %0 = nn.div %x, %root : (!x, !one) -> !x
  %1 = nn.erf %0 : (!x) -> !x
  %2 = nn.add %1, %one : (!x, !one) -> !x
  %3 = nn.mul %x, %2 : (!x, !x) -> !x
  %4 = nn.mul %3, %half : (!x, !one) -> !x
  %5 = nn.mul %3, %other : (!x, !one) -> !x
  return %4, %5 : !x, !x
}

// CHECK-LABEL: @layer_norm
// CHECK-DAG: %[[SCALE:.*]] = nn.constant dense<3.000000e+00> : tensor<4xf32>
// CHECK-DAG: %[[BIAS:.*]] = nn.constant dense<0.000000e+00> : tensor<4xf32>
// CHECK: %[[Y:.*]] = nn.layer_norm %arg0, %[[SCALE]], %[[BIAS]] epsilon 2.500000e-01
// CHECK-NEXT: return %[[Y]]
func.func @layer_norm(%x: !x) -> !x {
  %epsilon = nn.constant dense<0.25> : !one
  %scale = nn.constant dense<3.0> : tensor<4xf32>
  %mean = nn.reduce mean %x axes [1] : (!x) -> !row
  %0 = nn.sub %x, %mean : (!x, !row) -> !x
  %1 = nn.mul %0, %0 : (!x, !x) -> !x
  %variance = nn.reduce mean %1 axes [1] : (!x) -> !row
  %2 = nn.add %variance, %epsilon : (!row, !one) -> !row
  %3 = nn.sqrt %2 : (!row) -> !row
  %4 = nn.div %0, %3 : (!x, !row) -> !x
  %5 = nn.mul %4, %scale : (!x, tensor<4xf32>) -> !x
  return %5 : !x
}

// CHECK-LABEL: @safe_attention
// CHECK-NEXT: nn.attention %arg0, %arg0, %arg0 scale 1.000000e+00 clears_nan
func.func @safe_attention(%x: !x) -> !x {
  %zero = nn.constant dense<0.0> : !one
  %0 = nn.matmul %x, %x transpose_rhs : (!x, !x) -> tensor<2x2xf32>
  %1 = nn.softmax %0 axis 1 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = nn.compare ne %1, %1 : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xi1>
  %3 = nn.select %2, %zero, %1 : (tensor<2x2xi1>, !one, tensor<2x2xf32>) -> tensor<2x2xf32>
  %4 = nn.matmul %3, %x : (tensor<2x2xf32>, !x) -> !x
  return %4 : !x
}

// CHECK-LABEL: @attention
// CHECK-NEXT: %[[Y:.*]] = nn.attention %arg0, %arg1, %arg2, %arg3 scale 5.000000e-01
// CHECK-NEXT: return %[[Y]]
!scores = tensor<2x2xf32>
func.func @attention(%q: !x, %k: !x, %v: !x, %mask: !scores) -> !x {
  %two = nn.constant dense<2.0> : !one
  %0 = nn.matmul %q, %k transpose_rhs : (!x, !x) -> !scores
  %1 = nn.div %0, %two : (!scores, !one) -> !scores
  %2 = nn.add %1, %mask : (!scores, !scores) -> !scores
  %3 = nn.softmax %2 axis 1 : (!scores) -> !scores
  %4 = nn.matmul %3, %v : (!scores, !x) -> !x
  return %4 : !x
}

// CHECK-LABEL: @rotation
// CHECK: nn.slice {{.*}} starts [0, 1, 0] sizes [2, 2, 2] strides [1, -1, 1]
// CHECK-NOT: nn.concat
func.func @rotation(%x: !x) -> !x {
  %front = nn.slice %x starts [0, 0] sizes [2, 2] strides [1, 1] : (!x) -> tensor<2x2xf32>
  %back = nn.slice %x starts [0, 2] sizes [2, 2] strides [1, 1] : (!x) -> tensor<2x2xf32>
  %0 = nn.neg %back : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = nn.concat %0, %front axis 1 : (tensor<2x2xf32>, tensor<2x2xf32>) -> !x
  return %1 : !x
}
