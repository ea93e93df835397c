// RUN: nn-opt %s --nn-convert-to-linalg | nn-opt | FileCheck %s

!table = tensor<5x8xf32>
!picks = tensor<3x1xi32>
!rows = tensor<3x8xf32>

// CHECK-LABEL: @gather
// CHECK: linalg.generic
// CHECK: nn.load %arg0{{.*}} checked [0]
nn.region @gather(%x: !table, %i: !picks) -> !rows attributes {device = "cpu"} {
  %0 = nn.gather %x, %i axis 0 : (!table, !picks) -> !rows
  nn.yield %0 : !rows
}

// CHECK-LABEL: @scatter
// CHECK: nn.procedure from %arg0
// CHECK: %[[INSIDE:.*]] = arith.cmpi ult
// CHECK-NEXT: scf.if %[[INSIDE]]
// CHECK: arith.addf
// CHECK-NEXT: memref.store
nn.region @scatter(%x: !table, %i: !picks, %u: !rows) -> !table attributes {device = "cpu"} {
  %0 = nn.scatter %x, %i, %u axis 0 combine sum : (!table, !picks, !rows) -> !table
  nn.yield %0 : !table
}

// CHECK-LABEL: @top_k
// CHECK: nn.procedure : tensor<2xi32>
// CHECK: scf.while
// CHECK: arith.cmpi ugt
nn.region @top_k(%x: tensor<9xui8>) -> tensor<2xi32> attributes {device = "cpu"} {
  %0 = nn.top_k %x k 2 : (tensor<9xui8>) -> tensor<2xi32>
  nn.yield %0 : tensor<2xi32>
}

// Three words for each box follow the result's six. Without decay there is no exp.
// CHECK-LABEL: @suppression
// CHECK: %[[WORDS:.*]] = nn.procedure : tensor<30xi32>
// CHECK-NOT: math.exp
// CHECK: tensor.extract %[[WORDS]]
nn.region @suppression(%boxes: tensor<8x4xf32>, %scores: !rows, %limit: tensor<f32>) -> tensor<3x2xi32> attributes {device = "cpu"} {
  %0 = nn.non_max_suppression %boxes, %scores, %limit, %limit count 2 : (tensor<8x4xf32>, !rows, tensor<f32>, tensor<f32>) -> tensor<3x2xi32>
  nn.yield %0 : tensor<3x2xi32>
}
