// RUN: nn-opt %s --nn-pack-weights --nn-convert-to-linalg --nn-form-kernels \
// RUN:   --nn-plan-scratch --mlir-elide-resource-strings-if-larger=0 | FileCheck %s

!filter = tensor<32x3x3x32xf32>
!small = tensor<1x16x16x32xf32>
!large = tensor<1x2160x3840x32xf32>

module attributes {nncpu.isas = ["avx2"]} {

// CHECK-LABEL: @whole
// CHECK-NOT: nnkernel.streamed
// CHECK: nnkernel.winograd_input {{.*}} -> tensor<1x1x16x1152xf32>
// CHECK-NOT: nnkernel.streamed
// CHECK: nnkernel.winograd_output {{.*}} tensor<3x3x32x32xf32>) -> tensor<1x16x16x32xf32>
nn.region @whole(%x: !small) -> !small attributes {device = "cpu"} {
  %w = nn.constant dense<1.0> : !filter
  %0 = nn.conv2d %x, %w strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!small, !filter) -> !small
  nn.yield %0 : !small
}

// Two strips of 768 squares, where the whole image's would take 4.8 GB.
// CHECK-LABEL: @strips
// CHECK-SAME: nnkernel.scratch_bytes = 7077888
// CHECK-COUNT-2: attributes {nnkernel.streamed} {{.*}} -> tensor<1x1x768x1152xf32>
// CHECK: nnkernel.winograd_output
nn.region @strips(%x: !large) -> !large attributes {device = "cpu"} {
  %w = nn.constant dense<1.0> : !filter
  %0 = nn.conv2d %x, %w strides [1, 1] dilations [1, 1] padding [1, 1, 1, 1] : (!large, !filter) -> !large
  nn.yield %0 : !large
}

}
