// RUN: nn-opt %s --split-input-file --nn-plan-memory | nn-opt --split-input-file | FileCheck %s

// 100 bytes take 128. A step's result is apart from its input, and reuses what is older.
// CHECK: arena_bytes = 256
// CHECK-NEXT: offsets [0]
// CHECK-NEXT: offsets [128]
// CHECK-NEXT: offsets [0]
// CHECK-NEXT: offsets [-1]
!t = tensor<25xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) : (!t) -> !t
  %1 = nn.step @r(%0) : (!t) -> !t
  %2 = nn.step @r(%1) : (!t) -> !t
  %3 = nn.step @r(%2) : (!t) -> !t
  nn.yield %3 : !t
}

// -----

// A tensor lasts until its last reader. A resident one has a place too, for a fallback.
// CHECK: arena_bytes = 384
// CHECK-NEXT: offsets [0] resident [true]
// CHECK-NEXT: offsets [128]
// CHECK-NEXT: offsets [256]
// CHECK-NEXT: offsets [-1]
!t = tensor<25xf32>
nn.device "npu" driver "sim" options {}
nn.region @r(%x: !t, %y: !t) -> !t attributes {device = "npu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x, %x) resident [true] : (!t, !t) -> !t
  %1 = nn.step @r(%0, %x) : (!t, !t) -> !t
  %2 = nn.step @r(%1, %x) : (!t, !t) -> !t
  %3 = nn.step @r(%2, %0) : (!t, !t) -> !t
  nn.yield %3 : !t
}

// -----

// Outputs and tensors of dynamic shape are elsewhere.
// CHECK: arena_bytes = 0
// CHECK-NEXT: offsets [-1]
// CHECK-NEXT: offsets [-1]
!t = tensor<?xf32>
nn.region @r(%x: !t) -> !t attributes {device = "cpu"} { nn.yield %x : !t }
nn.schedule @main(%x: !t) -> !t attributes {preference = #nn<preference fast>} {
  %0 = nn.step @r(%x) : (!t) -> !t
  %1 = nn.step @r(%0) : (!t) -> !t
  nn.yield %1 : !t
}
