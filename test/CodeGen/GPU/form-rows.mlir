// RUN: nn-opt %s --nn-expand-composites --nn-convert-to-linalg --nn-fuse-elementwise \
// RUN:   --nn-form-kernels --nn-gpu-form-rows | FileCheck %s

!x = tensor<6x64xf32>

// The mean, the variance and the result.
// CHECK-LABEL: @normalisation
// CHECK: nnkernel.rows = 2
// CHECK: nnkernel.rows = 1
// CHECK: nnkernel.rows = 0
nn.region @normalisation(%x: !x, %w: tensor<64xf32>) -> !x attributes {device = "cpu"} {
  %0 = nn.layer_norm %x, %w, %w epsilon 0.5 : (!x, tensor<64xf32>, tensor<64xf32>) -> !x
  nn.yield %0 : !x
}

// CHECK-LABEL: @softmax
// CHECK: nnkernel.rows = 3
nn.region @softmax(%x: !x) -> !x attributes {device = "cpu"} {
  %0 = nn.softmax %x axis 1 : (!x) -> !x
  nn.yield %0 : !x
}

// CHECK-LABEL: @down_the_columns
// CHECK-NOT: nnkernel.rows
nn.region @down_the_columns(%x: !x) -> !x attributes {device = "cpu"} {
  %0 = nn.softmax %x axis 0 : (!x) -> !x
  nn.yield %0 : !x
}

// One group would be left with all the work.
// CHECK-LABEL: @long_row
// CHECK-NOT: nnkernel.rows
nn.region @long_row(%x: tensor<1x50000xf32>) -> tensor<1x50000xf32> attributes {device = "cpu"} {
  %0 = nn.softmax %x axis 1 : (tensor<1x50000xf32>) -> tensor<1x50000xf32>
  nn.yield %0 : tensor<1x50000xf32>
}
