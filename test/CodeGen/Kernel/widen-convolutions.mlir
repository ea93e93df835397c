// RUN: nn-opt %s --nn-widen-convolutions | nn-opt | FileCheck %s

!image = tensor<1x6x7x16xf32>
!filter = tensor<2x3x3x16xf32>

// CHECK-LABEL: @narrow
// CHECK: nn.conv2d {{.*}} padding [1, 1, 0, 0] {{.*}} -> tensor<1x6x7x6xf32>
// CHECK: nn.slice {{.*}} starts [0, 0, 0, 0] sizes [1, 6, 7, 2]
// CHECK: nn.slice {{.*}} starts [0, 0, 1, 2] sizes [1, 6, 7, 2]
// CHECK: nn.slice {{.*}} starts [0, 0, 2, 4] sizes [1, 6, 7, 2]
func.func @narrow(%x: !image) -> tensor<1x6x7x2xf32> {
  %w = nn.constant dense<1.0> : !filter
  %0 = nn.conv2d %x, %w strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!image, !filter) -> tensor<1x6x7x2xf32>
  return %0 : tensor<1x6x7x2xf32>
}

// Half of the columns' results would be of no use.
// CHECK-LABEL: @strided
// CHECK-NOT: nn.slice
func.func @strided(%x: !image) -> tensor<1x6x4x2xf32> {
  %w = nn.constant dense<1.0> : !filter
  %0 = nn.conv2d %x, %w strides [1, 2] dilations [1, 1] padding [1, 1, 1, 1] : (!image, !filter) -> tensor<1x6x4x2xf32>
  return %0 : tensor<1x6x4x2xf32>
}
