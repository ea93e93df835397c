// RUN: nn-opt %s --nn-pack-weights --nn-convert-to-linalg --nn-form-kernels --nn-cpu-form-bands \
// RUN:   --mlir-elide-resource-strings-if-larger=0 | FileCheck %s

// The inner image has 1 MiB, so four bands of 16 rows take turns. The first kernel runs one row
// ahead, and only the first and last band of the second are padded.
// CHECK-LABEL: @large
// CHECK-NOT: tensor<1x64x64x64xf32>
// CHECK: nnkernel.conv {{.*}} -> tensor<1x17x64x64xf32>
// CHECK: nnkernel.depthwise {{.*}} padding [1, 0, 1, 1] {{.*}} -> tensor<1x16x64x64xf32>
// CHECK: nnkernel.conv {{.*}} -> tensor<1x16x64x4xf32>
// CHECK: nnkernel.conv {{.*}} -> tensor<1x16x64x64xf32>
// CHECK: nnkernel.depthwise {{.*}} padding [0, 0, 1, 1] : (tensor<1x18x64x64xf32>
// CHECK: nnkernel.depthwise {{.*}} padding [0, 0, 1, 1]
// CHECK: nnkernel.conv {{.*}} -> tensor<1x15x64x64xf32>
// CHECK: nnkernel.depthwise {{.*}} padding [0, 1, 1, 1]
// CHECK: nn.concat {{.*}} axis 1 {{.*}} -> tensor<1x64x64x4xf32>
!narrow = tensor<1x64x64x4xf32>
!wide = tensor<1x64x64x64xf32>
nn.region @large(%x: !narrow) -> !narrow attributes {device = "cpu"} {
  %expand = nn.constant dense<1.0> : tensor<64x1x1x4xf32>
  %filter = nn.constant dense<2.0> : tensor<1x3x3x64xf32>
  %project = nn.constant dense<3.0> : tensor<4x1x1x64xf32>
  %0 = nn.conv2d %x, %expand strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (!narrow, tensor<64x1x1x4xf32>) -> !wide
  %1 = nn.depthwise_conv2d %0, %filter strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1]
      : (!wide, tensor<1x3x3x64xf32>) -> !wide
  %2 = nn.conv2d %1, %project strides [1, 1] dilations [1, 1] padding [0, 0, 0, 0]
      : (!wide, tensor<4x1x1x64xf32>) -> !narrow
  nn.yield %2 : !narrow
}

// CHECK-LABEL: @small
// CHECK-COUNT-2: nnkernel.depthwise {{.*}} -> tensor<1x32x32x64xf32>
// CHECK-NOT: nnkernel.depthwise
!small = tensor<1x32x32x64xf32>
nn.region @small(%x: !small, %filter: tensor<1x3x3x64xf32>) -> !small attributes {device = "cpu"} {
  %0 = nn.depthwise_conv2d %x, %filter strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1]
      : (!small, tensor<1x3x3x64xf32>) -> !small
  %1 = nn.depthwise_conv2d %0, %filter strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1]
      : (!small, tensor<1x3x3x64xf32>) -> !small
  nn.yield %1 : !small
}

// Each band reads its rows of a constant where they lie.
// CHECK-LABEL: @constant_addend
// CHECK-NEXT: %[[ADDEND:.*]] = nn.constant
// CHECK-NOT: nn.constant
// CHECK: nn.slice %[[ADDEND]] starts [0, 48, 0, 0] sizes [1, 16, 64, 64]
nn.region @constant_addend(%x: !wide, %filter: tensor<1x3x3x64xf32>) -> !wide attributes {device = "cpu"} {
  %addend = nn.constant dense<1.0> : !wide
  %0 = nn.depthwise_conv2d %x, %filter strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1]
      : (!wide, tensor<1x3x3x64xf32>) -> !wide
  %1 = nn.depthwise_conv2d %0, %filter strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1]
      : (!wide, tensor<1x3x3x64xf32>) -> !wide
  %2 = nn.add %1, %addend : (!wide, !wide) -> !wide
  nn.yield %2 : !wide
}
