// RUN: nn-opt %s --nn-convert-to-linalg --nn-form-kernels --nn-plan-scratch | nn-opt | FileCheck %s

!t = tensor<8x8xf32>
!row = tensor<1x8xf32>
!at = tensor<1x1xi32>
!flag = tensor<i1>

module attributes {nncpu.isas = ["avx2"]} {

// An input is never written, but the first scatter's result may be.
// CHECK-LABEL: @chain
// CHECK-SAME: nnkernel.scratch_bytes = 0
// CHECK: nn.procedure from {{.*}} {nnkernel.in_place = array<i1: false>}
// CHECK: nn.procedure from {{.*}} {nnkernel.in_place = array<i1: true>}
nn.region @chain(%x: !t, %i: !at, %u: !row) -> !t attributes {device = "cpu"} {
  %0 = nn.scatter %x, %i, %u axis 0 : (!t, !at, !row) -> !t
  %1 = nn.scatter %0, %i, %u axis 0 combine sum : (!t, !at, !row) -> !t
  nn.yield %1 : !t
}

// CHECK-LABEL: @read_later
// CHECK-NOT: in_place
nn.region @read_later(%x: !t, %i: !at, %u: !row) -> !t attributes {device = "cpu"} {
  %0 = nn.exp %x : (!t) -> !t
  %1 = nn.scatter %0, %i, %u axis 0 : (!t, !at, !row) -> !t
  %2 = nn.add %0, %1 : (!t, !t) -> !t
  nn.yield %2 : !t
}

// CHECK-LABEL: @reads_itself
// CHECK-NOT: in_place
nn.region @reads_itself(%x: !t, %i: !at) -> !t attributes {device = "cpu"} {
  %0 = nn.exp %x : (!t) -> !t
  %1 = nn.slice %0 starts [2, 0] sizes [1, 8] strides [1, 1] : (!t) -> !row
  %2 = nn.scatter %0, %i, %1 axis 0 : (!t, !at, !row) -> !t
  nn.yield %2 : !t
}

// CHECK-LABEL: @loop
// CHECK: nn.loop {{.*}} {nnkernel.allocations = array<i64: [[HOME:[0-9]+]]>}
// CHECK: nnkernel.kernel({{.*}}) offset [[HOME]]
// CHECK: nn.procedure from {{.*}} {nnkernel.in_place = array<i1: true>}
nn.region @loop(%c: !flag, %x: !t, %i: !at, %u: !row) -> !t attributes {device = "cpu"} {
  %0 = nn.loop %c (%x) : (!flag, !t) -> !t {
  ^bb0(%last: !t):
    %next = nn.scatter %last, %i, %u axis 0 : (!t, !at, !row) -> !t
    nn.yield %c, %next : !flag, !t
  }
  nn.yield %0 : !t
}

}
