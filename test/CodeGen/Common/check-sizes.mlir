// RUN: nn-opt %s --nn-check-sizes | nn-opt | FileCheck %s

!a = tensor<?x4xf32, #nn.dims<s0>>
!b = tensor<?x2xf32, #nn.dims<s1>>
!c = tensor<?x6xf32, #nn.dims<s0>>

// What has been checked is not checked again.
// CHECK-LABEL: @once
// CHECK-NEXT: nn.require [s0 - s1, -1 * s0 + s1] else "node '100%%': the sizes do not fit: nn.concat of [%d, 4] and [%d, 2]" [s0, s1]
// CHECK-NEXT: nn.concat
// CHECK-NEXT: nn.concat
nn.region @once(%a: !a, %b: !b) -> (!c, !c) attributes {device = "cpu"} {
  %0 = nn.concat %a, %b axis 1 : (!a, !b) -> !c loc("100%")
  %1 = nn.concat %a, %b axis 1 : (!a, !b) -> !c
  nn.yield %0, %1 : !c, !c
}

// CHECK-LABEL: @indices
// CHECK: nn.reduce min
// CHECK: nn.size [[LEAST:v.]] =
// CHECK: nn.require {{\[}}[[LEAST]]] else "{{.*}}an index is %d, but must lie between 0 and %d"
// CHECK: nn.reduce max
// CHECK-NOT: nn.check
nn.region @indices(%a: !a, %i: tensor<3xi32>) attributes {device = "cpu"} {
  nn.check %i "an index" between 0 and s0 - 1 : tensor<3xi32>
  nn.yield
}
