// RUN: nn-opt %s --split-input-file | nn-opt --split-input-file | FileCheck %s

// Equal sizes are spelt the same.
// CHECK-LABEL: @canonical
// CHECK-NEXT: nn.sizes [s0 * s1 + 2 * s0 - 1, div(s0 + 3, 4), s1 + 1, s0, 0, min(7, s0), broadcast(s0, s1), -1 * v2]
func.func @canonical() -> tensor<8xi64> {
  %0 = nn.sizes [s0 + s1 * s0 - 1 + s0, div(div(s0 - 1, 2), 2) + 1, div(s0 * s1 + s0, s0), max(s0, 0),
                 min(0, s1), min(s0, min(7, s0)), broadcast(s1, s0, s1, 1), 0 - v2] as [8] : tensor<8xi64>
  return %0 : tensor<8xi64>
}

// -----

!x = tensor<?x4xf32, #nn.dims<s0>>
// CHECK-LABEL: @control
// CHECK: nn.check %{{.*}} "an index" between -1 * s0 and s0 - 1
// CHECK: nn.size v1 = %{{.*}}[0]
// CHECK: nn.loop bounded
// CHECK: nn.if
func.func @control(%x: !x, %n: tensor<1xi32>, %c: tensor<i1>) -> !x {
  nn.check %n "an index" between 0 - s0 and s0 - 1 : tensor<1xi32>
  nn.size v1 = %n[0] : tensor<1xi32>
  %r = nn.loop bounded %c (%x) : (tensor<i1>, !x) -> !x {
  ^bb0(%a: !x):
    %b = nn.if %c : (tensor<i1>) -> !x { nn.yield %a : !x } else { nn.yield %x : !x }
    nn.yield %c, %b : tensor<i1>, !x
  }
  return %r : !x
}

// -----

// CHECK-LABEL: @lowered
// CHECK-NEXT: nn.require [s0 - 2] else "%d rows" [s0]
// CHECK-NEXT: nn.dim 2 * s0
func.func @lowered() -> index {
  nn.require [s0 - 2] else "%d rows" [s0]
  %0 = nn.dim s0 + s0
  return %0 : index
}
