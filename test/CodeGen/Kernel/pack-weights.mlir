// RUN: nn-opt %s --nn-pack-weights --canonicalize | nn-opt | FileCheck %s

module attributes {nncpu.isas = ["avx2", "sse2"]} {

// CHECK-LABEL: @constant
// CHECK-NEXT: nn.constant dense_resource<{{.*}}> : tensor<1x1x2x3x3x4x16x1xf32>
// CHECK-NEXT: nnkernel.conv {{.*}} padding [1, 1, 1, 1]
// CHECK-NEXT: nn.clamp
nn.region @constant(%x: tensor<1x6x6x4xf32>) -> tensor<1x6x6x30xf32> attributes {device = "cpu"} {
  %w = nn.constant dense<0.1> : tensor<30x3x3x4xf32>
  %0 = nn.conv2d %x, %w strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] activation relu
      : (tensor<1x6x6x4xf32>, tensor<30x3x3x4xf32>) -> tensor<1x6x6x30xf32>
  nn.yield %0 : tensor<1x6x6x30xf32>
}

// Weights that are inputs are packed at run time, for each matrix.
// CHECK-LABEL: @attention
// CHECK: nn.transpose {{.*}} -> tensor<2x1x1x1x1x5x16x1xf32>
// CHECK: nnkernel.conv {{.*}} -> tensor<2x6x16xf32>
nn.region @attention(%q: tensor<2x6x5xf32>, %k: tensor<2x16x5xf32>) -> tensor<2x6x16xf32> attributes {device = "cpu"} {
  %0 = nn.matmul %q, %k transpose_rhs : (tensor<2x6x5xf32>, tensor<2x16x5xf32>) -> tensor<2x6x16xf32>
  nn.yield %0 : tensor<2x6x16xf32>
}

// Three input channels are two steps of two.
// CHECK-LABEL: @integers
// CHECK: nn.constant {{.*}} : tensor<1x1x1x1x1x2x16x2xi8>
nn.region @integers(%x: tensor<6x3xi16>) -> tensor<6x8xi32> attributes {device = "cpu"} {
  %w = nn.constant dense<1> : tensor<3x8xi8>
  %0 = nn.matmul %x, %w : (tensor<6x3xi16>, tensor<3x8xi8>) -> tensor<6x8xi32>
  nn.yield %0 : tensor<6x8xi32>
}

// CHECK-LABEL: @multiplier_and_wide_padding
// CHECK: nn.broadcast
// CHECK: nn.pad constant {{.*}} low [0, 0, 30, 0]
// CHECK: nnkernel.depthwise {{.*}} padding [0, 0, 0, 0]
nn.region @multiplier_and_wide_padding(%x: tensor<1x1x4x2xf32>, %w: tensor<1x1x31x4xf32>) -> tensor<1x1x4x4xf32> attributes {device = "cpu"} {
  %0 = nn.depthwise_conv2d %x, %w strides [1, 1] dilations [1, 1] padding [0, 0, 30, 0]
      : (tensor<1x1x4x2xf32>, tensor<1x1x31x4xf32>) -> tensor<1x1x4x4xf32>
  nn.yield %0 : tensor<1x1x4x4xf32>
}

// The four phases of the output are channels of one pointwise convolution.
// CHECK-LABEL: @transposed
// CHECK: nnkernel.conv {{.*}} padding [0, 0, 0, 0] {{.*}} -> tensor<1x3x3x20xf32>
// CHECK: nn.transpose {{.*}} -> tensor<1x3x2x3x2x5xf32>
nn.region @transposed(%x: tensor<1x3x3x4xf32>) -> tensor<1x6x6x5xf32> attributes {device = "cpu"} {
  %w = nn.constant dense<1.0> : tensor<5x2x2x4xf32>
  %0 = nn.transpose_conv2d %x, %w strides [2, 2] padding [0, 0, 0, 0]
      : (tensor<1x3x3x4xf32>, tensor<5x2x2x4xf32>) -> tensor<1x6x6x5xf32>
  nn.yield %0 : tensor<1x6x6x5xf32>
}

}
