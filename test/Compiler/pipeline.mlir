// RUN: nn-opt %s --nn-pipeline="devices=%root/test/Devices/Inputs/two-devices.json cpu=x86-64 \
// RUN:   target=x86_64-linux-gnu preference=low-power" -o %t.whole
// RUN: nn-opt %t.whole | FileCheck %s

// It is its passes and nothing more.
// RUN: nn-opt %s --nn-simplify \
// RUN:   --nn-partition="devices=%root/test/Devices/Inputs/two-devices.json preference=low-power" \
// RUN:   --nn-schedule --nn-plan-memory --nn-cpu-pipeline="cpu=x86-64 target=x86_64-linux-gnu" \
// RUN:   | diff - %t.whole

// The clamp folds before placement, so it goes to the device with the sum.
// CHECK: nn.device "first"
// CHECK: nn.region @region0({{.*}}device = "first"
// CHECK-NEXT: nn.add %arg0, %arg0 activation relu6
// CHECK: nn.region @region1({{.*}}device = "cpu"
// CHECK: nn.schedule @main({{.*}}arena_bytes = 64 : i64, preference = #nn<preference low_power>
// CHECK: module attributes {{.*}}x86_64-unknown-linux-gnu
// CHECK: llvm.func
!t = tensor<4xf32>
func.func @main(%x: !t) -> !t {
  %0 = nn.add %x, %x : (!t, !t) -> !t
  %1 = nn.clamp %0 min 0.0 max 6.0 : (!t) -> !t
  %2 = nn.neg %1 : (!t) -> !t
  return %2 : !t
}
