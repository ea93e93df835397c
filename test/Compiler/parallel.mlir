// Regions go through the later kernel passes side by side, and give the same object as in turn.
// DEFINE: %{pipeline} = --nn-pipeline="devices=%root/test/Devices/Inputs/two-devices.json policy=per-op cpu=native"
// RUN: nn-opt %s %{pipeline} --dump-pass-pipeline -o %t.parallel 2>&1 | FileCheck %s
// RUN: nn-opt %s %{pipeline} --mlir-disable-threading | diff - %t.parallel
// RUN: FileCheck %s --check-prefix=STEPS < %t.parallel

// CHECK: nn.region(
// CHECK-NEXT: nn-convert-to-linalg
// CHECK: func.func(

// STEPS-COUNT-3: nn.step
!x = tensor<?x8xf32>
func.func @main(%x: !x) -> !x {
  %0 = nn.exp %x : (!x) -> !x
  %1 = nn.cumsum %0 axis 1 : (!x) -> !x
  %2 = nn.tanh %1 : (!x) -> !x
  %3 = nn.add %2, %x : (!x, !x) -> !x
  return %3 : !x
}
