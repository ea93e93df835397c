// RUN: nn-opt %s --nn-expand-composites --nn-convert-to-linalg --nn-fuse-elementwise \
// RUN:   --nn-form-kernels --nn-cpu-form-rows | nn-opt | FileCheck %s

!x = tensor<8x128xf32>

// The maxima, the powers, their sums and the quotients.
// CHECK-LABEL: @softmax
// CHECK: nnkernel.rows = 3
// CHECK: nnkernel.rows = 2
// CHECK: nnkernel.rows = 1
// CHECK: nnkernel.rows = 0
nn.region @softmax(%x: !x) -> !x attributes {device = "cpu"} {
  %0 = nn.softmax %x axis 1 : (!x) -> !x
  nn.yield %0 : !x
}

// CHECK-LABEL: @columns
// CHECK-NOT: nnkernel.rows
nn.region @columns(%x: !x) -> !x attributes {device = "cpu"} {
  %0 = nn.softmax %x axis 0 : (!x) -> !x
  nn.yield %0 : !x
}

!one = tensor<1x1xf32>

// Both extremes of each row are found together, and then those of the rows.
// CHECK-LABEL: @range
// CHECK: nnkernel.rows = 1 {{.*}} -> tensor<8x1xf32>
// CHECK: nnkernel.rows = 0 {{.*}} -> tensor<8x1xf32>
// CHECK-NOT: nnkernel.rows
nn.region @range(%x: !x) -> (!one, !one) attributes {device = "cpu"} {
  %0 = nn.reduce min %x axes [0, 1] : (!x) -> !one
  %1 = nn.reduce max %x axes [0, 1] : (!x) -> !one
  nn.yield %0, %1 : !one, !one
}
