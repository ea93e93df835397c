// RUN: nn-opt %s --nn-partition="devices=%root/test/Devices/Inputs/two-devices.json policy=per-op preference=sustained" \
// RUN:   --nn-schedule | nn-opt | FileCheck %s

// Of the first step's results, one is the model's output, one is read by the CPU, one by another
// device, and only the last by its own device alone.
// CHECK-NOT: func.func
// CHECK: nn.schedule @main(%arg0: tensor<1xf32> {nn.name = "x"})
// CHECK-SAME: -> (tensor<1xf32> {nn.name = "early"}, tensor<1xf32> {nn.name = "late"})
// CHECK-SAME: attributes {preference = #nn<preference sustained>}
// CHECK-NEXT: %0:4 = nn.step @region0(%arg0) resident [false, false, false, true] :
// CHECK-NEXT: %1 = nn.step @region1(%0#1) :
// CHECK-NEXT: %2 = nn.step @region2(%0#2) :
// CHECK-NEXT: %3 = nn.step @region3(%1, %2, %0#3, %0#1) :
// CHECK-NEXT: nn.yield %0#0, %3
!t = tensor<1xf32>
func.func @main(%x: !t {nn.name = "x"}) -> (!t {nn.name = "early"}, !t {nn.name = "late"}) {
  %early = nn.exp %x : (!t) -> !t
  %for_cpu = nn.exp %early : (!t) -> !t
  %for_second = nn.exp %for_cpu : (!t) -> !t
  %kept = nn.exp %for_second : (!t) -> !t
  %0 = nn.neg %for_cpu : (!t) -> !t
  %1 = nn.sin %for_second : (!t) -> !t
  %2 = nn.add %0, %1 : (!t, !t) -> !t
  %3 = nn.add %2, %kept : (!t, !t) -> !t
  %late = nn.add %3, %for_cpu : (!t, !t) -> !t
  return %early, %late : !t, !t
}
