// RUN: nn-opt %s --nn-simplify | nn-opt | FileCheck %s

// Equal ones are not merged, and unused ones stay.
// CHECK-LABEL: @main
// CHECK-NEXT: %0:2 = nn.custom "Split" options "\00\FF" (%arg0) omitted [0, 2] :
// CHECK-NEXT: %1:2 = nn.custom "Split" options "\00\FF" (%arg0) omitted [0, 2] :
// CHECK-NEXT: nn.custom "Log" () : () -> ()
!t = tensor<4xf32>
func.func @main(%x: !t) -> !t {
  %a, %b = nn.custom "Split" options "\00\FF" (%x) omitted [0, 2] : (!t) -> (!t, !t)
  %c, %d = nn.custom "Split" options "\00\FF" (%x) omitted [0, 2] : (!t) -> (!t, !t)
  nn.custom "Log" () : () -> ()
  return %a : !t
}
