// RUN: nn-opt %s | nn-opt | FileCheck %s
// RUN: nn-opt %s --mlir-print-op-generic | nn-opt | FileCheck %s

!t = tensor<4xf32>

// CHECK: nn.device "npu" driver "sim" options {launch_us = "5"}
nn.device "npu" driver "sim" options {launch_us = "5"}

// CHECK: nn.region @r(%arg0: tensor<4xf32>) -> tensor<4xf32> attributes {device = "npu"}
// CHECK: nn.yield %0 : tensor<4xf32>
nn.region @r(%x: !t) -> !t attributes {device = "npu"} {
  %0 = nn.exp %x : (!t) -> !t
  nn.yield %0 : !t
}

// CHECK: nn.schedule @main(%arg0: tensor<4xf32> {nn.name = "x"}) -> (tensor<4xf32> {nn.name = "y"})
// CHECK-SAME: attributes {arena_bytes = 128 : i64, preference = #nn<preference low_power>}
// CHECK-NEXT: %0 = nn.step @r(%arg0) offsets [64] resident [true] : (tensor<4xf32>) -> tensor<4xf32>
// CHECK-NEXT: %1 = nn.step @r(%0) offsets [-1] :
nn.schedule @main(%x: !t {nn.name = "x"}) -> (!t {nn.name = "y"})
    attributes {arena_bytes = 128, preference = #nn<preference low_power>} {
  %0 = nn.step @r(%x) offsets [64] resident [true] : (!t) -> !t
  %1 = nn.step @r(%0) offsets [-1] : (!t) -> !t
  nn.yield %1 : !t
}
