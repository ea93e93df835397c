// RUN: nn-opt %s --nn-convert-to-linalg | nn-opt | FileCheck %s

!signed = tensor<3xi8>
!unsigned = tensor<3xui8>

// The sign moves from the types to the ops.
// CHECK-LABEL: @signs(%arg0: tensor<3xi8>, %arg1: tensor<3xi8>)
// CHECK: arith.maxsi
// CHECK: arith.cmpi ult
// CHECK: arith.uitofp
// CHECK: arith.minui
nn.region @signs(%a: !signed, %b: !unsigned) -> (!signed, tensor<3xi1>, tensor<3xf32>, tensor<1xui8>) attributes {device = "cpu"} {
  %0 = nn.max %a, %a : (!signed, !signed) -> !signed
  %1 = nn.compare lt %b, %b : (!unsigned, !unsigned) -> tensor<3xi1>
  %2 = nn.cast %b : (!unsigned) -> tensor<3xf32>
  %3 = nn.reduce min %b axes [0] : (!unsigned) -> tensor<1xui8>
  nn.yield %0, %1, %2, %3 : !signed, tensor<3xi1>, tensor<3xf32>, tensor<1xui8>
}

// CHECK-LABEL: @division_cannot_trap
// CHECK: %[[SAFE:.*]] = arith.select
// CHECK-NEXT: arith.divsi %{{.*}}, %[[SAFE]]
nn.region @division_cannot_trap(%a: !signed) -> !signed attributes {device = "cpu"} {
  %0 = nn.div %a, %a : (!signed, !signed) -> !signed
  nn.yield %0 : !signed
}
