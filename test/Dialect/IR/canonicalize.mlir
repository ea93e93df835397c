// RUN: nn-opt %s --canonicalize | nn-opt | FileCheck %s

!t = tensor<2x3xf32>
!image = tensor<1x4x4x2xf32>

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: !image) -> !image {
  %0 = nn.reshape %x to [32] : (!image) -> tensor<32xf32>
  %1 = nn.reshape %0 to [1, 4, 4, 2] : (tensor<32xf32>) -> !image
  %2 = nn.transpose %1 permutation [0, 2, 1, 3] : (!image) -> !image
  %3 = nn.transpose %2 permutation [0, 2, 1, 3] : (!image) -> !image
  %4 = nn.slice %3 starts [0, 0, 0, 0] sizes [1, 4, 4, 2] strides [1, 1, 1, 1] : (!image) -> !image
  %5 = nn.concat %4 axis 0 : (!image) -> !image
  %6 = nn.pad reflect %5 low [0, 0, 0, 0] high [0, 0, 0, 0] : (!image) -> !image
  %7 = nn.broadcast %6 to [1, 4, 4, 2] : (!image) -> !image
  %8 = nn.resize linear %7 to [4, 4] sampling half_pixel : (!image) -> !image
  return %8 : !image
}

// CHECK-LABEL: @reversal_stays
// CHECK-NEXT: nn.slice
func.func @reversal_stays(%x: !t) -> !t {
  %0 = nn.slice %x starts [0, 2] sizes [2, 3] strides [1, -1] : (!t) -> !t
  return %0 : !t
}

// CHECK-LABEL: @transposes_compose
// CHECK-NEXT: nn.transpose %arg0 permutation [2, 1, 0]
// CHECK-NEXT: return
func.func @transposes_compose(%x: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %0 = nn.transpose %x permutation [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = nn.transpose %0 permutation [1, 0, 2] : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  return %1 : tensor<4x3x2xf32>
}

// CHECK-LABEL: @transpose_of_unit_axis
// CHECK-NEXT: nn.reshape %arg0 to [4, 4, 1, 2]
func.func @transpose_of_unit_axis(%x: !image) -> tensor<4x4x1x2xf32> {
  %0 = nn.transpose %x permutation [1, 2, 0, 3] : (!image) -> tensor<4x4x1x2xf32>
  return %0 : tensor<4x4x1x2xf32>
}

// CHECK-LABEL: @constants
// CHECK-NEXT: nn.constant dense<[0.000000e+00, 6.000000e+00, 4.000000e+00, 6.000000e+00, 4.000000e+00]>
// CHECK-NEXT: return
func.func @constants() -> tensor<5xf32> {
  %c = nn.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : !t
  %0 = nn.transpose %c permutation [1, 0] : (!t) -> tensor<3x2xf32>
  %1 = nn.slice %0 starts [2, 1] sizes [2, 1] strides [-2, 1] : (tensor<3x2xf32>) -> tensor<2x1xf32>
  %2 = nn.concat %1, %1 axis 0 : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<4x1xf32>
  %3 = nn.reshape %2 to [4] : (tensor<4x1xf32>) -> tensor<4xf32>
  %4 = nn.pad constant %3 low [1] high [0] : (tensor<4xf32>) -> tensor<5xf32>
  return %4 : tensor<5xf32>
}

// CHECK-LABEL: @activation_folds
// CHECK-NEXT: nn.add %arg0, %arg0 activation relu6
// CHECK-NEXT: return
func.func @activation_folds(%x: !t) -> !t {
  %0 = nn.add %x, %x : (!t, !t) -> !t
  %1 = nn.clamp %0 min 0.0 max 6.0 : (!t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @activation_stays
// CHECK-COUNT-3: nn.clamp
func.func @activation_stays(%x: !t) -> (!t, !t, !t, !t) {
  %shared = nn.add %x, %x : (!t, !t) -> !t
  %0 = nn.clamp %shared min 0.0 max 6.0 : (!t) -> !t
  %clamped = nn.mul %x, %x activation relu1 : (!t, !t) -> !t
  %1 = nn.clamp %clamped min 0.0 max 6.0 : (!t) -> !t
  %plain = nn.sub %x, %x : (!t, !t) -> !t
  %2 = nn.clamp %plain min 0.0 max 5.0 : (!t) -> !t
  return %shared, %0, %1, %2 : !t, !t, !t, !t
}

// CHECK-LABEL: @padding_folds
// CHECK-NEXT: nn.conv2d %arg0, %arg1 strides [1, 1] dilations [1, 1] padding [2, 0, 0, 2]
// CHECK-NEXT: nn.depthwise_conv2d %arg0, %arg1 strides [1, 1] dilations [1, 1] padding [1, 1, 0, 2]
func.func @padding_folds(%x: !image, %w: tensor<1x3x3x2xf32>) -> (tensor<1x4x4x1xf32>, !image) {
  %p = nn.pad constant %x low [0, 1, 0, 0] high [0, 0, 2, 0] : (!image) -> tensor<1x5x6x2xf32>
  %0 = nn.conv2d %p, %w strides [1, 1] dilations [1, 1] padding [1, 0, 0, 0]
      : (tensor<1x5x6x2xf32>, tensor<1x3x3x2xf32>) -> tensor<1x4x4x1xf32>
  %1 = nn.depthwise_conv2d %p, %w strides [1, 1] dilations [1, 1] padding [0, 1, 0, 0]
      : (tensor<1x5x6x2xf32>, tensor<1x3x3x2xf32>) -> !image
  return %0, %1 : tensor<1x4x4x1xf32>, !image
}

// CHECK-LABEL: @padding_with_ones_stays
// CHECK: nn.pad
func.func @padding_with_ones_stays(%x: !image, %w: tensor<1x1x1x2xf32>) -> tensor<1x5x4x1xf32> {
  %one = nn.constant dense<1.0> : tensor<f32>
  %p = nn.pad constant %x, %one low [0, 1, 0, 0] high [0, 0, 0, 0] : (!image, tensor<f32>) -> tensor<1x5x4x2xf32>
  %0 = nn.conv2d %p, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (tensor<1x5x4x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x5x4x1xf32>
  return %0 : tensor<1x5x4x1xf32>
}
