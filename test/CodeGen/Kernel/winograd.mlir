// RUN: nn-opt %s --nn-pack-weights | nn-opt | FileCheck %s
// RUN: nn-opt %s --nn-pack-weights=winograd=false | FileCheck %s --check-prefix=OFF

// OFF-NOT: winograd =

!image = tensor<1x16x16x32xf32>
!filter = tensor<32x3x3x32xf32>

// The weights stay as they are, and are transformed as the kernel runs.
// CHECK-LABEL: @floats
// CHECK: nnkernel.conv {{.*}} {winograd = 4 : i64} : (tensor<1x16x16x32xf32>, tensor<1x1x2x3x3x32x16x1xf32>)
func.func @floats(%x: !image) -> !image {
  %w = nn.constant dense<0.1> : !filter
  %0 = nn.conv2d %x, %w strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!image, !filter) -> !image
  return %0 : !image
}

// CHECK-LABEL: @huge_weights
// CHECK-NOT: winograd =
func.func @huge_weights(%x: !image) -> !image {
  %w = nn.constant dense<1.0e30> : !filter
  %0 = nn.conv2d %x, %w strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!image, !filter) -> !image
  return %0 : !image
}

!wide = tensor<1x28x28x128xi16>
!bytes = tensor<128x3x3x128xi8>
!sums = tensor<1x28x28x128xi32>

// Squares of 4 need sums below 2^25. These reach 255 * 1152 times the weight.
// CHECK-LABEL: @bytes
// CHECK: nnkernel.conv {{.*}} winograd = 4
// CHECK: nnkernel.conv {{.*}} winograd = 2
func.func @bytes(%x: tensor<1x28x28x128xui8>) -> (!sums, !sums) {
  %wide = nn.cast %x : (tensor<1x28x28x128xui8>) -> !wide
  %small = nn.constant dense<114> : !bytes
  %large = nn.constant dense<115> : !bytes
  %0 = nn.conv2d %wide, %small strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!wide, !bytes) -> !sums
  %1 = nn.conv2d %wide, %large strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!wide, !bytes) -> !sums
  return %0, %1 : !sums, !sums
}

!deep = tensor<1x33x33x64xf32>
!cube = tensor<64x3x3x64xf32>

// The second reads mostly padding, which a plain convolution skips.
// CHECK-LABEL: @dilated
// CHECK: nnkernel.conv {{.*}}winograd = 4
// CHECK-NOT: winograd =
func.func @dilated(%x: !deep) -> !deep {
  %w = nn.constant dense<1.0> : !cube
  %0 = nn.conv2d %x, %w strides [1, 1] dilations [2, 2] padding [2, 2, 2, 2] : (!deep, !cube) -> !deep
  %1 = nn.conv2d %0, %w strides [1, 1] dilations [18, 18] padding [18, 18, 18, 18] : (!deep, !cube) -> !deep
  return %1 : !deep
}
