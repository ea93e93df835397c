// RUN: nn-opt %s --split-input-file --nn-partition="devices=%root/test/Devices/Inputs/two-devices.json policy=per-op" \
// RUN:   | nn-opt --split-input-file | FileCheck %s
// The device "first" takes nn.exp and nn.add, and "second" takes nn.sin.

// Of the devices with work ready, the CPU goes first and then the others backwards.
// CHECK: nn.device "first" driver "sim" options {absent = "false", launch_us = "5"}
// CHECK-NEXT: nn.device "second" driver "sim" options {}
// CHECK-NEXT: nn.region @region0({{.*}}device = "cpu"
// CHECK: nn.region @region1({{.*}}device = "second"
// CHECK: nn.region @region2({{.*}}device = "first"
// CHECK: @main(%arg0: tensor<1xf32> {nn.name = "order"})
// CHECK: return %2, %1, %0
!t = tensor<1xf32>
func.func @main(%x: !t {nn.name = "order"}) -> (!t, !t, !t) {
  %0 = nn.exp %x : (!t) -> !t
  %1 = nn.sin %x : (!t) -> !t
  %2 = nn.neg %x : (!t) -> !t
  return %0, %1, %2 : !t, !t, !t
}

// -----

// The sort uses a stack, so the op that is ready last runs first. The step gives the model's
// outputs as it computes them, then temporaries as the model defines them.
// CHECK-NOT: nn.device "second"
// CHECK: nn.region @region0({{.*}}device = "cpu"
// CHECK-NEXT: %[[CEIL:.*]] = nn.ceil
// CHECK-NEXT: %[[FLOOR:.*]] = nn.floor
// CHECK-NEXT: %[[ABS:.*]] = nn.abs
// CHECK-NEXT: %[[NEG:.*]] = nn.neg
// CHECK-NEXT: nn.yield %[[CEIL]], %[[ABS]], %[[NEG]], %[[FLOOR]]
// The next takes the model's inputs, then temporaries, then outputs, each as it meets them.
// CHECK: @main(%arg0: tensor<1xf32> {nn.name = "boundary"}
// CHECK-NEXT: %0:4 = nn.step @region0(%arg0)
// CHECK-NEXT: nn.step @region1(%arg1, %arg0, %0#3, %0#2, %0#1)
!t = tensor<1xf32>
func.func @main(%x: !t {nn.name = "boundary"}, %y: !t) -> (!t, !t, !t) {
  %neg = nn.neg %x : (!t) -> !t
  %abs = nn.abs %x : (!t) -> !t
  %floor = nn.floor %x : (!t) -> !t
  %ceil = nn.ceil %x : (!t) -> !t
  %0 = nn.add %abs, %floor : (!t, !t) -> !t
  %1 = nn.add %0, %y : (!t, !t) -> !t
  %2 = nn.add %neg, %1 : (!t, !t) -> !t
  %3 = nn.add %2, %x : (!t, !t) -> !t
  return %abs, %ceil, %3 : !t, !t, !t
}

// -----

// Each step has its own copy of a constant, and an op that nothing needs has no step.
// CHECK-NOT: nn.device "second"
// CHECK: nn.region @region0(%arg0: tensor<1xf32>)
// CHECK-NEXT: %[[C:.*]] = nn.constant dense<2.0
// CHECK-NEXT: nn.add %[[C]], %arg0
// CHECK: nn.region @region1(%arg0: tensor<1xf32>)
// CHECK-NEXT: %[[C:.*]] = nn.constant dense<2.0
// CHECK-NEXT: nn.mul %arg0, %[[C]]
// CHECK: @main(%arg0: tensor<1xf32> {nn.name = "constants"})
// CHECK-NEXT: nn.step @region0
// CHECK-NEXT: nn.step @region1
// CHECK-NEXT: return
!t = tensor<1xf32>
func.func @main(%x: !t {nn.name = "constants"}) -> !t {
  %c = nn.constant dense<2.0> : !t
  %0 = nn.add %c, %x : (!t, !t) -> !t
  %unused = nn.sin %0 : (!t) -> !t
  %1 = nn.mul %0, %c : (!t, !t) -> !t
  return %1 : !t
}

// -----

// An output that is an input, a constant or another output is a copy.
// CHECK: nn.region @region0
// CHECK-NEXT: %[[NEG:.*]] = nn.neg %arg0
// CHECK-NEXT: %[[INPUT:.*]] = nn.copy %arg0
// CHECK-NEXT: %[[C:.*]] = nn.constant
// CHECK-NEXT: %[[CONSTANT:.*]] = nn.copy %[[C]]
// CHECK-NEXT: %[[AGAIN:.*]] = nn.copy %[[NEG]]
// CHECK-NEXT: nn.yield %[[INPUT]], %[[CONSTANT]], %[[NEG]], %[[AGAIN]]
// CHECK: return %0#0, %0#1, %0#2, %0#3
!t = tensor<1xf32>
func.func @main(%x: !t) -> (!t, !t, !t, !t) {
  %c = nn.constant dense<2.0> : !t
  %0 = nn.neg %x : (!t) -> !t
  return %x, %c, %0, %0 : !t, !t, !t, !t
}
