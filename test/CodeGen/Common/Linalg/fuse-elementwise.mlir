// RUN: nn-opt %s --nn-convert-to-linalg --nn-fuse-elementwise | nn-opt | FileCheck %s

!t = tensor<4x8xf32>

// CHECK-LABEL: @chain
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
nn.region @chain(%x: !t) -> tensor<4x1xf32> attributes {device = "cpu"} {
  %0 = nn.exp %x : (!t) -> !t
  %1 = nn.mul %0, %x : (!t, !t) -> !t
  %2 = nn.reduce sum %1 axes [1] : (!t) -> tensor<4x1xf32>
  nn.yield %2 : tensor<4x1xf32>
}

// CHECK-LABEL: @global_pool
// CHECK: math.exp
// CHECK-NEXT: arith.addf
nn.region @global_pool(%x: tensor<1x3x5x8xf32>) -> tensor<1x1x1x8xf32> attributes {device = "cpu"} {
  %0 = nn.exp %x : (tensor<1x3x5x8xf32>) -> tensor<1x3x5x8xf32>
  %1 = nn.avg_pool2d %0 window [3, 5] strides [1, 1] padding [0, 0, 0, 0] : (tensor<1x3x5x8xf32>) -> tensor<1x1x1x8xf32>
  nn.yield %1 : tensor<1x1x1x8xf32>
}

// Fused, the exponential would be computed once for each row.
// CHECK-LABEL: @broadcast_stays_apart
// CHECK-COUNT-2: linalg.generic
nn.region @broadcast_stays_apart(%x: !t, %row: tensor<8xf32>) -> !t attributes {device = "cpu"} {
  %0 = nn.exp %row : (tensor<8xf32>) -> tensor<8xf32>
  %1 = nn.mul %x, %0 : (!t, tensor<8xf32>) -> !t
  nn.yield %1 : !t
}

// RUN: nn-opt %s --nn-convert-to-linalg --nn-fuse-elementwise=max-tensors=3 | FileCheck %s --check-prefix=THREE

// CHECK-LABEL: @four_tensors
// CHECK: linalg.generic
// CHECK-NOT: linalg.generic
// THREE-LABEL: @four_tensors
// THREE-COUNT-2: linalg.generic
// THREE-NOT: linalg.generic
nn.region @four_tensors(%a: !t, %b: !t, %c: !t, %d: !t) -> !t attributes {device = "cpu"} {
  %0 = nn.add %a, %b : (!t, !t) -> !t
  %1 = nn.add %0, %c : (!t, !t) -> !t
  %2 = nn.add %1, %d : (!t, !t) -> !t
  nn.yield %2 : !t
}
