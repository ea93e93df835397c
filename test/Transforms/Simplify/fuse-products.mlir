// RUN: nn-opt %s --nn-fuse-ops | nn-opt | FileCheck %s

!hot = tensor<5x3xi1>
!rows = tensor<5x3xf32>
!picked = tensor<5x1xf32>

// CHECK-LABEL: @one_hot
// CHECK-NOT: nn.matmul
// CHECK: nn.gather {{.*}} axis 0 : (tensor<3x1xf32>, tensor<5x1xi64>)
// CHECK-NEXT: nn.add
// CHECK-NEXT: return
func.func @one_hot(%i: tensor<5x1xi32>, %bias: tensor<1xf32>) -> !picked {
  %classes = nn.constant dense<[[0, 1, 2]]> : tensor<1x3xi32>
  %w = nn.constant dense<[[1.0, 2.0, 3.0]]> : tensor<1x3xf32>
  %0 = nn.compare eq %classes, %i : (tensor<1x3xi32>, tensor<5x1xi32>) -> !hot
  %1 = nn.cast %0 : (!hot) -> !rows
  %2 = nn.matmul %1, %w, %bias transpose_rhs : (!rows, tensor<1x3xf32>, tensor<1xf32>) -> !picked
  return %2 : !picked
}

// CHECK-LABEL: @other_classes
// CHECK: nn.matmul
func.func @other_classes(%i: tensor<5x1xi32>) -> !picked {
  %classes = nn.constant dense<[[0, 2, 1]]> : tensor<1x3xi32>
  %w = nn.constant dense<[[1.0], [2.0], [3.0]]> : tensor<3x1xf32>
  %0 = nn.compare eq %i, %classes : (tensor<5x1xi32>, tensor<1x3xi32>) -> !hot
  %1 = nn.cast %0 : (!hot) -> !rows
  %2 = nn.matmul %1, %w : (!rows, tensor<3x1xf32>) -> !picked
  return %2 : !picked
}

// CHECK-LABEL: @infinite_weight
// CHECK: nn.matmul
func.func @infinite_weight(%i: tensor<5x1xi32>) -> !picked {
  %classes = nn.constant dense<[[0, 1, 2]]> : tensor<1x3xi32>
  %w = nn.constant dense<[[1.0], [0x7F800000], [3.0]]> : tensor<3x1xf32>
  %0 = nn.compare eq %i, %classes : (tensor<5x1xi32>, tensor<1x3xi32>) -> !hot
  %1 = nn.cast %0 : (!hot) -> !rows
  %2 = nn.matmul %1, %w : (!rows, tensor<3x1xf32>) -> !picked
  return %2 : !picked
}

!small = tensor<1x2x2x8xf32>
!large = tensor<1x4x4x8xf32>
!filter = tensor<3x1x1x8xf32>

// The activation stays last.
// CHECK-LABEL: @enlarged
// CHECK-NEXT: nn.conv2d %arg0, %arg1 {{.*}} padding [0, 0, 0, 0] : {{.*}} -> tensor<1x2x2x3xf32>
// CHECK-NEXT: nn.resize {{.*}} -> tensor<1x4x4x3xf32>
// CHECK-NEXT: nn.clamp
func.func @enlarged(%x: !small, %w: !filter) -> tensor<1x4x4x3xf32> {
  %0 = nn.resize linear %x to [4, 4] sampling half_pixel : (!small) -> !large
  %1 = nn.conv2d %0, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0] activation relu
      : (!large, !filter) -> tensor<1x4x4x3xf32>
  return %1 : tensor<1x4x4x3xf32>
}

// CHECK-LABEL: @padded
// CHECK-NEXT: nn.resize
// CHECK-NEXT: nn.conv2d
func.func @padded(%x: !small, %w: !filter) -> tensor<1x5x4x3xf32> {
  %0 = nn.resize linear %x to [4, 4] sampling half_pixel : (!small) -> !large
  %1 = nn.conv2d %0, %w strides [1, 1] dilations [1, 1] padding [1, 0, 0, 0]
      : (!large, !filter) -> tensor<1x5x4x3xf32>
  return %1 : tensor<1x5x4x3xf32>
}

// CHECK-LABEL: @shrunk
// CHECK-NEXT: nn.resize
// CHECK-NEXT: nn.conv2d
func.func @shrunk(%x: !large, %w: !filter) -> tensor<1x2x2x3xf32> {
  %0 = nn.resize linear %x to [2, 2] sampling half_pixel : (!large) -> !small
  %1 = nn.conv2d %0, %w strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (!small, !filter) -> tensor<1x2x2x3xf32>
  return %1 : tensor<1x2x2x3xf32>
}
