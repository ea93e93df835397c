// RUN: nn-opt %s --nn-release-weights | nn-opt | FileCheck %s --implicit-check-not=unused

// A blob stays while a constant or a state's initial value refers to it.
// CHECK: dense_resource<initial>
// CHECK-NEXT: nn.constant dense_resource<shared> : tensor<1xi32>
// CHECK-NEXT: nn.add
// CHECK-DAG: initial: "0x0400000001000000"
// CHECK-DAG: shared: "0x0400000002000000"
func.func @main(%state: tensor<1xi32> {nn.initial_value = dense_resource<initial> : tensor<1xi32>}) -> tensor<1xi32> {
  %dead = nn.constant dense_resource<unused> : tensor<1xi32>
  %view = nn.constant dense_resource<shared> : tensor<1x1xi32>
  %step = nn.constant dense_resource<shared> : tensor<1xi32>
  %next = nn.add %state, %step : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %next : tensor<1xi32>
}

{-#
  dialect_resources: {
    builtin: {
      initial: "0x0400000001000000",
      shared: "0x0400000002000000",
      unused: "0x0400000003000000"
    }
  }
#-}
